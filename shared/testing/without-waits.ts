import type { Clock } from '../ports.ts';

// Taken now, so that a test's fake timers do not stop the client.
const { setImmediate, clearImmediate } = globalThis;

/** The same time, with timers that fire at once. It is for code that a test awaits while nothing moves the clock. */
export function withoutWaits(clock: Clock): Clock {
  return {
    now: () => clock.now(),
    until: (date) => clock.until(date),
    busyMs: () => clock.busyMs(),
    after(_, callback) {
      const immediate = setImmediate(callback);
      return () => clearImmediate(immediate);
    },
  };
}
