import { needsClaim } from '../lifecycle/claims.ts';
import { isClearedByTicket } from '../lifecycle/outbox.ts';
import { wakeAt } from '../lifecycle/record.ts';
import { ticketDueAt } from '../lifecycle/timers.ts';
import type { VersionedItem } from '../model/items.ts';
import type { Settings } from '../model/settings.ts';
import { HOUR } from '../model/settings.ts';

/** When an item becomes overdue, so that the supervisor steps in, unless it has changed by then. */
export function supervisorDueAt(item: VersionedItem, settings: Settings): number | undefined {
  const waitMs = Math.min(settings.graceMs * 2 ** (item.supervisorVisits ?? 0), HOUR);
  if (item.outbox.length > 0 && !isClearedByTicket(item)) return item.updatedAt + waitMs;
  if (item.type === 'circuit')
    return item.dueAt === undefined ? undefined : Math.max(item.dueAt, item.updatedAt) + waitMs;
  // An owner's deadline stays the same through its release, so the index is not rewritten for each message.
  if (item.type === 'conversation' && item.backlog.releasing)
    return (item.backlog.owner?.until ?? item.updatedAt) + waitMs;
  if (item.type !== 'record' || item.status === 'parked' || item.status === 'paused' || item.status === 'dead')
    return undefined;
  if (item.status === 'scheduled' && item.ticketId === undefined)
    return ticketDueAt(item, settings) + waitMs - settings.graceMs;
  if (item.status !== 'waiting' && item.status !== 'scheduled')
    return (item.closedAt ?? item.updatedAt) + settings.retentionMs;
  // An attempt that runs with no claim may start until the grace is over, and then take a whole invocation.
  const runMs = needsClaim(item) ? 0 : settings.playerTimeoutMs;
  return Math.max(item.updatedAt, wakeAt(item), item.claim?.until ?? 0) + runMs + waitMs;
}
