import type { Clock, Ports } from '../ports.ts';
import { isInternalError } from './faults.ts';

export interface Timing extends Pick<Ports, 'clock' | 'chance'> {
  /** Within an invocation, the time after which a failed call is not tried again. */
  readonly retriesEndAt?: number;
}

export const sleep = (clock: Clock, ms: number): Promise<void> => new Promise((resolve) => clock.after(ms, resolve));

/** Six tries at one AWS call span about two seconds. After that, a redelivery takes over. */
export const TRIES = 6;

export const mayRetry = ({ clock, retriesEndAt = Number.POSITIVE_INFINITY }: Timing, tries: number): boolean =>
  tries < TRIES && clock.now() + 2 * shortestPauseMs(tries) < retriesEndAt;

const shortestPauseMs = (tries: number) => 25 * 2 ** Math.min(tries, TRIES);

/** Waits before the next try: up to 100 ms after the first, and twice as long after each one more. */
export function backoff({ clock, chance }: Timing, tries: number, jitter = chance.random()): Promise<void> {
  return sleep(clock, Math.ceil(shortestPauseMs(tries) * (1 + jitter)));
}

/** The one layer of retries above the SDK's. It waits on the clock port, so that the test kit's virtual clock drives it too. */
export async function withRetries<T>(ports: Timing, call: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await call();
    } catch (error) {
      if (isInternalError(error) || !mayRetry(ports, tries)) throw error;
      await backoff(ports, tries);
    }
  }
}
