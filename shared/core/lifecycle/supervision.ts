import { wakeBacklog } from '../conversation/release.ts';
import type { Decision, RuleContext } from '../model/decision.ts';
import { save } from '../model/decision.ts';
import type { Outcome, VersionedItem } from '../model/items.ts';
import { withCircuitTicket } from '../retry/circuit.ts';
import { toReceipt } from '../retry/endings.ts';
import { supervisorDueAt } from '../table/due-index.ts';
import { isFinished, needsWaking } from './record.ts';
import { withTicket } from './tickets.ts';

/** The due index is eventually consistent, so each item that it lists is checked again after a consistent read. */
export function isOverdue(item: VersionedItem, { settings, now }: Pick<RuleContext, 'settings' | 'now'>): boolean {
  return (supervisorDueAt(item, settings) ?? Number.POSITIVE_INFINITY) <= now;
}

/** Doubles the time until the supervisor's next visit to an item. */
export function backOff(item: VersionedItem): Decision {
  return { kind: 'housekeeping', item: { ...item, supervisorVisits: (item.supervisorVisits ?? 0) + 1 } };
}

/**
 * Sends a new ticket for an overdue item, or shrinks a finished record to a receipt when its retention is over. No
 * ticket is sent while the queue is disabled, because they would only pile up.
 */
export function wakeOverdue(item: VersionedItem, queueOn: boolean, context: RuleContext): Decision | undefined {
  if (!isOverdue(item, context)) return undefined;
  if (item.type === 'record' && item.status === 'scheduled' && item.ticketId === undefined && queueOn)
    return save(withTicket(item, context));
  // The ticket keeps its id, in case the first is only slow. Otherwise none might ever be current when its turn came.
  if (needsWaking(item)) {
    return backOff(queueOn ? withTicket(item, { token: item.ticketId ?? context.token }) : item);
  }
  if (item.type === 'circuit' && item.dueAt !== undefined)
    return backOff(queueOn ? withCircuitTicket(item, context.now, context) : item);
  if (item.outbox.length > 0) return undefined;
  if (item.type === 'conversation') return backOff(queueOn ? wakeBacklog(item, context) : item);
  return item.type === 'record' && isFinished(item) ? toReceipt({ message: item }, item.status as Outcome) : undefined;
}
