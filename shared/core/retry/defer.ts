import { appendHistory } from '../lifecycle/history.ts';
import { withError } from '../lifecycle/last-error.ts';
import { schedule } from '../lifecycle/tickets.ts';
import type { RecordChange, RuleContext } from '../model/decision.ts';
import type { MessageRecord } from '../model/items.ts';
import { brief } from '../model/reason.ts';
import { DAY, MINUTE, SECOND } from '../model/settings.ts';
import type { Abort } from './abort.ts';

/** After this long, an error that asks not to count is counted all the same. */
const LONGEST_MS = 14 * DAY;

const WAIT_MS = { least: SECOND, byDefault: MINUTE } as const;

export const mayDefer = ({ deferredSince }: MessageRecord, now: number): boolean =>
  now < (deferredSince ?? now) + LONGEST_MS;

/** Has a message wait and try again on the same rung, with no attempt counted. */
export function defer(current: RecordChange, { reason, retryAfterMs }: Abort, context: RuleContext): RecordChange {
  const { now } = context;
  const failed = withError(current, reason, context);
  const { history, deferredSince = now } = failed.message;
  const before = history.at(-1)?.type === 'deferred' ? history.slice(0, -1) : history;
  const message = appendHistory(
    { ...failed.message, history: before },
    { type: 'deferred', at: now, error: brief(reason) },
  );
  const waitMs = Math.max(retryAfterMs ?? WAIT_MS.byDefault, WAIT_MS.least);
  const dueAt = Math.min(now + waitMs, deferredSince + LONGEST_MS);
  return schedule({ ...failed, message }, { dueAt, deferredSince }, context);
}
