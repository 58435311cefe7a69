import { setMaxListeners } from 'node:events';
import { InvalidInputError } from '../../core/model/errors.ts';
import { SECOND } from '../../core/model/settings.ts';
import type { Clock } from '../../ports.ts';
import { pause } from '../pause.ts';

/**
 * Returns a function to await before each message. It lets through a tenth of a second's messages at a time, so that
 * they share calls to AWS. After a slow spell there is no burst to catch up.
 */
export function pacer(clock: Clock, rate: number | undefined, batchSize: number, signal?: AbortSignal) {
  if (rate === undefined) return async () => {};
  if (!(rate > 0)) throw new InvalidInputError('The rate must be a number of messages a second, above 0.');
  // Each pause adds a listener to the signal. At a slow rate there are enough for Node to warn of a leak.
  if (signal) setMaxListeners(0, signal);
  const groupSize = Math.min(Math.ceil(rate / 10), batchSize);
  let passed = 0;
  let nextAt = Number.NEGATIVE_INFINITY;
  let released = Promise.resolve();
  return (): Promise<void> => {
    if (passed++ % groupSize === 0) {
      const now = clock.now();
      released = nextAt > now ? pause(clock, nextAt - now, signal) : Promise.resolve();
      nextAt = Math.max(nextAt, now) + (groupSize * SECOND) / rate;
    }
    return released;
  };
}
