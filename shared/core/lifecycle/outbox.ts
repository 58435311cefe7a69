import type { Housekeeping } from '../model/decision.ts';
import type { Effect, VersionedItem } from '../model/items.ts';
import { needsWaking } from './record.ts';

function idOf(effect: Effect): string {
  switch (effect.type) {
    case 'event':
      return effect.event.detail.eventId;
    case 'ticket':
      return `ticket ${effect.ticket.ticketId}`;
    case 'erase':
      return `erase ${effect.key}`;
    default:
      return `${effect.type} ${effect.id}`;
  }
}

/** Takes effects that have been carried out off an item's outbox. */
export function clear(item: VersionedItem, done: readonly Effect[]): Housekeeping | undefined {
  const ids = new Set(done.map(idOf));
  const outbox = item.outbox.filter((effect) => !ids.has(idOf(effect)));
  return outbox.length < item.outbox.length ? { kind: 'housekeeping', item: { ...item, outbox } } : undefined;
}

/** The effects that a ticket's arrival proves to be done. Tickets are sent last, so that is all up to the ticket. */
export function doneBefore(item: VersionedItem, ticketId: string | undefined): readonly Effect[] {
  const index = item.outbox.findIndex((effect) => effect.type === 'ticket' && effect.ticket.ticketId === ticketId);
  return item.outbox.slice(0, index + 1);
}

/**
 * Whether an item's outbox is left as it is once it has been sent, which saves a write on each failed attempt. Its
 * ticket's arrival proves it sent. If the sender dies first, its own SQS message comes back, or the supervisor steps in.
 */
export function isClearedByTicket(item: VersionedItem): boolean {
  if (item.type !== 'circuit' && !needsWaking(item)) return false;
  const last = item.outbox.at(-1);
  return last?.type === 'ticket' && last.ticket.ticketId === item.ticketId && !item.supervisorVisits;
}

/** A ticket that was replaced before its outbox was cleared would only be dropped when it came. */
export const isStaleTicket = (effect: Effect, item: VersionedItem): boolean =>
  effect.type === 'ticket' &&
  item.type !== 'conversation' &&
  effect.ticket.ticketId !== ('ticketId' in item && item.ticketId);
