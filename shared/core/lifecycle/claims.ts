import type { RecordChange, RuleContext } from '../model/decision.ts';
import type { MessageRecord } from '../model/items.ts';
import { LIMITS } from '../model/limits.ts';

/**
 * Claims a record until the invocation's deadline. An earlier claim that is still there has expired, which means that
 * its process died, so the message becomes a suspect.
 */
export function claim(current: RecordChange, alone: boolean, deadline: number, { token }: RuleContext): RecordChange {
  const { message } = current.message.claim ? suspect(current) : current;
  const lease = { token, alone, until: deadline + LIMITS.clockSkewMs };
  return { ...current, message: { ...message, status: 'waiting', claim: lease } };
}

/**
 * Marks a message that was running beside others when the process died or stalled. Any of them may be the cause, so no
 * attempt is counted, and this one runs alone next time. Its handler may already have had outside effects.
 */
export function suspect(current: RecordChange): RecordChange {
  const uncertain = current.message.uncertain || !current.message.pendingHook;
  return { ...current, message: { ...current.message, claim: undefined, suspect: true, uncertain } };
}

/** Gives a claim back unused, so that it is not taken for a crash. */
export const unclaim = (record: MessageRecord): RecordChange => ({ message: { ...record, claim: undefined } });

/**
 * Whether even the first delivery of a record's ticket needs a claim. Without one, a crash shows only as the ticket's
 * redelivery. That is not enough for a hook, for a message that has crashed before, or where a second player may come:
 * by the supervisor's ticket, or by the release of a conversation.
 */
export const needsClaim = (record: MessageRecord): boolean =>
  record.claim !== undefined ||
  record.pendingHook !== undefined ||
  record.conversation !== undefined ||
  Boolean(record.suspect || record.supervisorVisits);
