import type { RetryAfter } from '../model/errors.ts';
import { causesOf, meaningOf } from '../model/errors.ts';
import { DAY, MINUTE, SECOND } from '../model/settings.ts';
import type { Abort } from './abort.ts';

/** What an error means for its message. */
export type ErrorClass =
  /** Trying again cannot help, as for a `NonRetryableError`. */
  | 'reject'
  /** The next attempt on the ladder. */
  | 'retry'
  /** The same, but the attempt may have had its effect outside, and the exception class is told so. */
  | 'outcome-unknown'
  /** The same, after at least this long. With `countsAsAttempt: false` it stays on its rung, for 14 days at most. */
  | { readonly retryAfter?: RetryAfter; readonly countsAsAttempt?: boolean | undefined };

type Until = (date: Date) => number;

/** The value often comes from another service. A timestamp taken for seconds would wait for decades. */
const LONGEST_MS = 14 * DAY;

/** Libraries disagree about the unit of `retryAfter`, and 60000 taken for seconds is 17 hours. */
const LONGEST_GUESS_MS = 15 * MINUTE;

/** What follows from an error: by the class that the user's policy has given it, or else by the error itself. */
export function abortFor(thrown: unknown, given: ErrorClass | undefined, until: Until): Omit<Abort, 'reason'> {
  if (given === 'reject') return { cause: 'rejection' };
  if (typeof given === 'object' && given !== null) return waitFor(given, LONGEST_MS, until);
  if (given !== 'retry' && given !== 'outcome-unknown' && meaningOf(thrown) === 'rejection')
    return { cause: 'rejection' };

  const causes = causesOf(thrown);
  const ours = causes.find(({ meaning }) => meaning === 'retry-after');
  const guess = { retryAfter: causes.find(({ retryAfter }) => retryAfter !== undefined)?.retryAfter };
  const wait = ours ? waitFor(ours, LONGEST_MS, until) : waitFor(guess, LONGEST_GUESS_MS, until);
  return given === 'outcome-unknown' ? { ...wait, uncounted: undefined, uncertain: true } : wait;
}

function waitFor(asked: { retryAfter?: unknown; countsAsAttempt?: unknown }, longestMs: number, until: Until) {
  const waitMs = millisecondsOf(asked.retryAfter, until);
  const retryAfterMs = waitMs > 0 ? Math.min(waitMs, longestMs) : undefined;
  return { cause: 'error', retryAfterMs, uncounted: asked.countsAsAttempt === false || undefined } as const;
}

function millisecondsOf(retryAfter: unknown, until: Until): number {
  if (retryAfter instanceof Date) return until(retryAfter);
  if (typeof retryAfter !== 'number' && typeof retryAfter !== 'string') return 0;
  const seconds = Number(retryAfter);
  return Number.isNaN(seconds) ? until(new Date(retryAfter)) : seconds * SECOND;
}
