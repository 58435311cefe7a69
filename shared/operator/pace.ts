import { setMaxListeners } from 'node:events';
import { InvalidInputError } from '../core/model/errors.ts';
import { SECOND } from '../core/model/settings.ts';
import type { Clock } from '../ports.ts';

export function checkCount(name: string, count: number | undefined): void {
  if (count !== undefined && !(Number.isSafeInteger(count) && count >= 1)) {
    throw new InvalidInputError(`${name} must be a whole number of at least 1.`);
  }
}

/** Waits, but not beyond an abort. */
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
 * Returns a gate to await before each message. It opens for a tenth of a second's worth at a time, so that those
 * share calls. Time that was lost is not made up with a burst.
 */
export function pacer(clock: Clock, rate: number | undefined, batchSize: number, signal?: AbortSignal) {
  if (rate === undefined) return async () => {};
  if (!(rate > 0)) throw new InvalidInputError('The rate must be a number of messages a second, above 0.');
  // Each step that is waiting listens to the signal, and a slow rate has many.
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
