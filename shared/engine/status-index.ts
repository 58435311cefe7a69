import { keys } from '../core/table/keys.ts';
import { shardsToRead } from '../core/table/rows.ts';
import type { IndexedStatus, StatusEntry } from '../core/table/status-index.ts';
import type { Ports } from '../ports.ts';
import { withRetries } from './retries.ts';

export interface IndexWalk {
  /** Inclusive bounds on `sortKey`. */
  readonly from?: string | undefined;
  readonly to?: string | undefined;
  /** The `sortKey` of the last entry that an earlier walk in the same direction took. */
  readonly after?: string | undefined;
  readonly newestFirst?: boolean | undefined;
  /** How many entries the caller expects to need. One round of calls finds at least that many, if there are. */
  readonly expected?: number | undefined;
}

/** With 16 shards, a walk of any length holds at most about 10 MB. */
const PAGE = 1000;

interface Shard<S extends IndexedStatus> {
  readonly status: S;
  readonly shard: number;
  /** Read, and not yet yielded. */
  entries: (StatusEntry<S> & { readonly rank: string })[];
  cursor?: string | undefined;
  more: boolean;
}

/** DynamoDB sorts by UTF-8 bytes, and JavaScript by UTF-16 units. */
const rankOf = (sortKey: string) => Buffer.from(sortKey).toString('latin1');

/** How many shards of an index may hold items. */
export async function countShards(ports: Ports): Promise<number> {
  const [stored] = await withRetries(ports, () => ports.store.get([keys.shards()]));
  return shardsToRead(stored, ports.settings);
}

/** Yields the entries with these statuses in sort-key order, a list at a time. It reads all shards at once. */
export async function* walkStatusIndex<S extends IndexedStatus>(
  ports: Ports,
  statuses: readonly S[],
  { from, to, after, newestFirst, expected = PAGE }: IndexWalk = {},
): AsyncGenerator<StatusEntry<S>[]> {
  const range = newestFirst ? { from, to: after ?? to } : { from: after ?? from, to };
  const compare = (a: string, b: string) => (a === b ? 0 : a < b === !newestFirst ? -1 : 1);
  const length = await countShards(ports);
  const shards = statuses.flatMap((status) =>
    Array.from({ length }, (_, shard): Shard<S> => ({ status, shard, entries: [], more: true })),
  );

  async function refill(one: Shard<S>, limit: number): Promise<void> {
    const { status, shard, cursor } = one;
    const page = await withRetries(ports, () =>
      ports.store.byStatus(status, shard, { ...range, newestFirst, limit, cursor }),
    );
    one.entries.push(...page.entries.map((entry) => ({ ...entry, rank: rankOf(entry.sortKey) })));
    one.cursor = page.cursor;
    one.more = page.cursor !== undefined;
  }

  let last = after;
  // One more than expected, since the bound is inclusive and brings back the entry that it names.
  for (let limit = Math.min(expected + 1, PAGE); shards.some(({ more }) => more); limit = PAGE) {
    await Promise.all(
      shards.filter(({ more, entries }) => more && entries.length < PAGE / 2).map((one) => refill(one, limit)),
    );
    const ends = shards.filter(({ more }) => more).map(({ entries }) => entries.at(-1)?.rank);
    if (!ends.every((end) => end !== undefined)) continue;

    // Yield only up to the earliest point that a shard has been read to, since its unread entries may come next.
    const [horizon] = ends.sort(compare);
    const merged = shards.flatMap(({ entries }) =>
      entries.splice(0, entries.findLastIndex(({ rank }) => horizon === undefined || compare(rank, horizon) <= 0) + 1),
    );
    merged.sort((a, b) => compare(a.rank, b.rank));
    // A record that has just changed can be listed under two statuses for a moment.
    yield merged.filter(({ sortKey }, index) => sortKey !== (merged[index - 1]?.sortKey ?? last));
    last = merged.at(-1)?.sortKey ?? last;
  }
}

/**
 * When the longest wait for a retry began. The index is sorted by send time, and an old message may only just have been
 * replayed, so this takes the earliest among the first entries.
 */
export async function oldestWaitingSince(ports: Ports): Promise<number | undefined> {
  for await (const merged of walkStatusIndex(ports, ['waiting'], { expected: 10 })) {
    if (merged.length > 0) return Math.min(...merged.map(({ summary }) => summary.waitingSince ?? summary.sentAt));
  }
  return undefined;
}
