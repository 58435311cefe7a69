import { addressOf } from '../core/table/keys.ts';
import type { Row } from '../core/table/rows.ts';
import type { Page, SortKeyRange } from '../ports.ts';
import { SortedMap } from './sorted-map.ts';

type IndexKey = readonly [partition: string | number, sortKey: string];

/** Where a row is in an index, if it is in it. */
type KeyInIndex = (row: Row) => IndexKey | undefined;

/** A sparse index of the application's table. */
export class RowIndex {
  readonly #keyOf: KeyInIndex;
  readonly #partitions = new Map<string | number, SortedMap<Row>>();

  constructor(keyOf: KeyInIndex) {
    this.#keyOf = keyOf;
  }

  replace(before: Row | undefined, after: Row | undefined): void {
    const [from, to] = [before && this.#keyOf(before), after && this.#keyOf(after)];
    const stays = from?.[0] === to?.[0] && from?.[1] === to?.[1];
    if (before && from && !stays) this.#set(from, before, undefined);
    if (after && to) this.#set(to, after, after);
  }

  query(partition: string | number, { from, to, newestFirst, limit, cursor }: SortKeyRange): Page<Row> {
    // Each key here is a sort key, then \0 and an address, so this is above all that have the sort key `to`.
    const end = to === undefined ? undefined : `${to}\x01`;
    const bounds = newestFirst && cursor ? { lt: cursor } : { gt: cursor || undefined };
    const page = this.#partitions
      .get(partition)
      ?.range({ gte: from, lte: end, reverse: newestFirst, limit, ...bounds });
    // Like DynamoDB's, a full page has a cursor even when nothing follows.
    return {
      entries: page?.map(([, row]) => row) ?? [],
      cursor: page?.length === limit ? page?.at(-1)?.[0] : undefined,
    };
  }

  #set([partition, sortKey]: IndexKey, row: Row, value: Row | undefined): void {
    const rows = this.#partitions.get(partition) ?? new SortedMap<Row>();
    this.#partitions.set(partition, rows);
    // Rows may share a sort key.
    rows.set(`${sortKey}\0${addressOf(row.key)}`, value);
  }
}
