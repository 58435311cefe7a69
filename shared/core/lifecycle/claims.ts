import type { RecordChange, RuleContext } from '../model/decision.ts';
import type { MessageItem, MessageRecord } from '../model/items.ts';
import { LIMITS } from '../model/limits.ts';

export const claimOf = (message: MessageItem | undefined) => (message?.type === 'record' ? message.claim : undefined);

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
