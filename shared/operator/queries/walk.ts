import { pausedStatusOf, type StatusEntry } from '../../core/table/status-index.ts';
import { readCounts } from '../../engine/counts.ts';
import { type IndexWalk, walkStatusIndex } from '../../engine/status-index.ts';
import type { Ports } from '../../ports.ts';
import type { ListedStatus } from '../rules/statuses.ts';

export type MessageEntry = StatusEntry<Exclude<ListedStatus, 'paused'> | ReturnType<typeof pausedStatusOf>>;

/** Walks the messages with these statuses. Each circuit's paused ones are a list of their own, which the counts name. */
export async function* walkMessages(
  ports: Ports,
  statuses: readonly ListedStatus[],
  walk: IndexWalk,
): AsyncGenerator<MessageEntry[]> {
  const counts = statuses.includes('paused') ? await readCounts(ports) : undefined;
  const lists = [
    ...statuses.filter((status) => status !== 'paused'),
    ...Object.keys(counts?.pausedBy ?? {}).map(pausedStatusOf),
  ];
  if (lists.length > 0) yield* walkStatusIndex(ports, lists, walk);
}
