import { keys, type Shelf, type ShelfEntry, shardsToRead } from '../core/layout.ts';
import type { Ports } from '../ports.ts';
import { persist } from './time.ts';

export interface ShelfWalk {
  /** Inclusive bounds on `order`. */
  readonly from?: string | undefined;
  readonly to?: string | undefined;
  /** The `order` of the last entry that an earlier walk in the same direction took. */
  readonly after?: string | undefined;
  readonly newestFirst?: boolean | undefined;
  /** How many entries the caller expects to need. One round of calls finds at least that many, if there are. */
  readonly expected?: number | undefined;
}

/** With 16 shards, a walk of any length holds at most about 10 MB. */
const PAGE = 1000;

interface Shard<S extends Shelf> {
  readonly shelf: S;
  readonly shard: number;
  /** Read, and not yet yielded. */
  entries: (ShelfEntry<S> & { readonly rank: string })[];
  cursor?: string | undefined;
  more: boolean;
}

/** DynamoDB sorts by UTF-8 bytes, and JavaScript by UTF-16 units. */
const rankOf = (order: string) => Buffer.from(order).toString('latin1');

/** How many shards of an index may hold items. */
export async function countShards(ports: Ports): Promise<number> {
  const [stored] = await persist(ports, () => ports.store.get([keys.shards()]));
  return shardsToRead(stored, ports.settings);
}

/** Merges the shards of some shelves into one order. Each round reads them all at once, and yields a run of entries. */
export async function* walkShelves<S extends Shelf>(
  ports: Ports,
  shelves: readonly S[],
  { from, to, after, newestFirst, expected = PAGE }: ShelfWalk = {},
): AsyncGenerator<ShelfEntry<S>[]> {
  const range = newestFirst ? { from, to: after ?? to } : { from: after ?? from, to };
  const compare = (a: string, b: string) => (a === b ? 0 : a < b === !newestFirst ? -1 : 1);
  const length = await countShards(ports);
  const shards = shelves.flatMap((shelf) =>
    Array.from({ length }, (_, shard): Shard<S> => ({ shelf, shard, entries: [], more: true })),
  );

  async function refill(one: Shard<S>, limit: number): Promise<void> {
    const { shelf, shard, cursor } = one;
    const page = await persist(ports, () => ports.store.shelf(shelf, shard, { ...range, newestFirst, limit, cursor }));
    one.entries.push(...page.entries.map((entry) => ({ ...entry, rank: rankOf(entry.order) })));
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

    // Beyond the end of what one shard has given, that shard may have an entry which comes first.
    const [horizon] = ends.sort(compare);
    const run = shards.flatMap(({ entries }) =>
      entries.splice(0, entries.findLastIndex(({ rank }) => horizon === undefined || compare(rank, horizon) <= 0) + 1),
    );
    run.sort((a, b) => compare(a.rank, b.rank));
    // A record that has just changed can be on two shelves for a moment.
    yield run.filter(({ order }, index) => order !== (run[index - 1]?.order ?? last));
    last = run.at(-1)?.order ?? last;
  }
}

/**
 * When the longest wait on the ladder began. A message that was sent long ago may only just have been replayed,
 * so it is the earliest among those that were sent first.
 */
export async function oldestWaitingSince(ports: Ports): Promise<number | undefined> {
  for await (const run of walkShelves(ports, ['waiting'], { expected: 10 })) {
    if (run.length > 0) return Math.min(...run.map(({ summary }) => summary.waitingSince ?? summary.sentAt));
  }
  return undefined;
}
