import type { RecordChange, RuleContext } from '../model/decision.ts';
import type { MessageItem, MessageRecord } from '../model/items.ts';
import { LIMITS } from '../model/limits.ts';

export const claimOf = (message: MessageItem | undefined) => (message?.type === 'record' ? message.claim : undefined);

/** Takes a lease that lasts as long as the invocation can. A claim that is still on the record has run out. */
export function claim(current: RecordChange, alone: boolean, deadline: number, { token }: RuleContext): RecordChange {
  const { message } = current.message.claim ? suspect(current) : current;
  const lease = { token, alone, until: deadline + LIMITS.clockSkewMs };
  return { ...current, message: { ...message, status: 'waiting', claim: lease } };
}

/** A run was cut short in company. Nobody is charged, but nobody knows how far it got, or whose fault it was. */
export function suspect(current: RecordChange): RecordChange {
  const uncertain = current.message.uncertain || !current.message.pendingHook;
  return { ...current, message: { ...current.message, claim: undefined, suspect: true, uncertain } };
}

/** Gives a claim back unused, so that it is not taken for a crash. */
export const unclaim = (record: MessageRecord): RecordChange => ({ message: { ...record, claim: undefined } });
