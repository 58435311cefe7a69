import type { RecordChange, RuleContext } from '../model/decision.ts';
import { withEffects } from '../model/decision.ts';
import type { MessageRecord } from '../model/items.ts';
import { wakeAt } from './record.ts';

export function ticketFor(record: MessageRecord, ticketId: string) {
  const ticket = { id: record.id, conversation: record.conversation, ticketId };
  return {
    type: 'ticket',
    ticket,
    rung: record.pendingHook ? 'input' : record.rung,
    dueAt: wakeAt(record),
  } as const;
}

/** Sends a new ticket for the record. Older tickets become stale. */
export function withTicket(record: MessageRecord, { token }: Pick<RuleContext, 'token'>): MessageRecord {
  const outbox = record.outbox.filter(({ type }) => type !== 'ticket');
  return withEffects({ ...record, outbox, ticketId: token }, ticketFor(record, token));
}

/** Leaves a record to wait for its next attempt or hook, with a ticket on the way. */
export function schedule(current: RecordChange, change: Partial<MessageRecord>, context: RuleContext): RecordChange {
  return {
    ...current,
    message: withTicket({ ...current.message, status: 'waiting', claim: undefined, ...change }, context),
  };
}
