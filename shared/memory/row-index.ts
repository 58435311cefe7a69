import { addressOf } from '../core/table/keys.ts';
import type { Row } from '../core/table/rows.ts';
import type { Page, SortKeyRange } from '../ports.ts';
import { SortedMap } from './sorted-map.ts';

/** Where a row is in an index, if it is in it. */
type KeyInIndex = (row: Row) => readonly [partition: string | number, sortKey: string] | undefined;

/** A sparse index of the application's table. */
export class RowIndex {
  readonly #keyOf: KeyInIndex;
  readonly #partitions = new Map<string | number, SortedMap<Row>>();

  constructor(keyOf: KeyInIndex) {
    this.#keyOf = keyOf;
  }

  replace(before: Row | undefined, after: Row | undefined): void {
    if (before) this.#set(before, undefined);
    if (after) this.#set(after, after);
  }

  query(partition: string | number, { from, to, newestFirst, limit, cursor }: SortKeyRange): Page<Row> {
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

  #set(row: Row, value: Row | undefined): void {
    const key = this.#keyOf(row);
    if (!key) return;
    const [partition, sortKey] = key;
    const rows = this.#partitions.get(partition) ?? new SortedMap<Row>();
    this.#partitions.set(partition, rows);
    // Rows may share a sort key.
    rows.set(`${sortKey}\0${addressOf(row.key)}`, value);
  }
}
