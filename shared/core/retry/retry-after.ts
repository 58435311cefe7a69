import { causesOf } from '../model/errors.ts';
import { DAY, MINUTE, SECOND } from '../model/settings.ts';

/** The value often comes from another service. A timestamp taken for seconds would wait for decades. */
const LONGEST_MS = 14 * DAY;

/** Libraries disagree about the unit of `retryAfter`, and 60000 taken for seconds is 17 hours. */
const LONGEST_GUESS_MS = 15 * MINUTE;

/** The wait in milliseconds that an error, or one of its causes, asks for through `retryAfter`. */
export function retryAfterOf(thrown: unknown, until: (date: Date) => number): number | undefined {
  const causes = causesOf(thrown);
  const ours = causes.find(({ meaning }) => meaning === 'retry-after');
  const { retryAfter } = ours ?? causes.find(({ retryAfter }) => retryAfter !== undefined) ?? {};
  const waitMs = waitOf(retryAfter, until);
  return waitMs > 0 ? Math.min(waitMs, ours ? LONGEST_MS : LONGEST_GUESS_MS) : undefined;
}

function waitOf(retryAfter: unknown, until: (date: Date) => number): number {
  if (retryAfter instanceof Date) return until(retryAfter);
  if (typeof retryAfter !== 'number' && typeof retryAfter !== 'string') return 0;
  const seconds = Number(retryAfter);
  return Number.isNaN(seconds) ? until(new Date(retryAfter)) : seconds * SECOND;
}
