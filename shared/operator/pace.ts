import { setMaxListeners } from 'node:events';
import { InvalidInputError } from '../core/model/errors.ts';
import { SECOND } from '../core/model/settings.ts';
import type { Clock } from '../ports.ts';

export function checkCount(name: string, count: number | undefined): void {
  if (count !== undefined && !(Number.isSafeInteger(count) && count >= 1)) {
    throw new InvalidInputError(`${name} must be a whole number of at least 1.`);
  }
}

/** Waits for `ms`, or until the signal aborts. */
export function pause(clock: Clock, ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const end = () => {
      cancel();
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const cancel = clock.after(ms, end);
    signal?.addEventListener('abort', end);
  });
}

/**
 * Returns a function to await before each message. It lets through a tenth of a second's messages at a time, so that
 * they share calls to AWS. After a slow spell there is no burst to catch up.
 */
export function pacer(clock: Clock, rate: number | undefined, batchSize: number, signal?: AbortSignal) {
  if (rate === undefined) return async () => {};
  if (!(rate > 0)) throw new InvalidInputError('The rate must be a number of messages a second, above 0.');
  // Each waiting step adds a listener to the signal. At a slow rate there are enough for Node to warn of a leak.
  if (signal) setMaxListeners(0, signal);
  const step = Math.min(Math.ceil(rate / 10), batchSize);
  let passed = 0;
  let nextAt = Number.NEGATIVE_INFINITY;
  let open = Promise.resolve();
  return (): Promise<void> => {
    if (passed++ % step === 0) {
      const now = clock.now();
      open = nextAt > now ? pause(clock, nextAt - now, signal) : Promise.resolve();
      nextAt = Math.max(nextAt, now) + (step * SECOND) / rate;
    }
    return open;
  };
}
