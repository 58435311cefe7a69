import type { Housekeeping } from '../model/decision.ts';
import type { Effect, VersionedItem } from '../model/items.ts';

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
