import { type BacklogEntry, type Counts, type Item, NO_COUNTS, UNSAVED } from '../core/model/items.ts';
import { sum } from '../core/table/counts.ts';
import { decodeItem, decodeSummary, encodeSummary } from '../core/table/format.ts';
import { addressOf, type Key, keys } from '../core/table/keys.ts';
import type { Row } from '../core/table/rows.ts';
import type { IndexedStatus, StatusEntry } from '../core/table/status-index.ts';
import type { Action, CancellationReason, CommitResult } from '../core/table/transaction.ts';
import type { Values } from '../core/table/values.ts';
import type { Write } from '../core/table/writes.ts';
import type { Page, ShardScan, SortKeyRange, Store } from '../ports.ts';
import { RowIndex } from './row-index.ts';
import { sortableTime } from './sorted-map.ts';
import { MemoryTables } from './tables/tables.ts';
import { DynamoDbError } from './tables/wire.ts';
import { whyRefused } from './transaction-refusals.ts';

/**
 * Says how DynamoDB would fail a handler's write, or nothing to let it pass. It is also asked about writes that
 * then do not commit, so keep any state of your own with `onCommit`.
 */
export type Judge = (write: Write) => 'condition' | 'invalid' | 'refused' | undefined;

export interface MemoryStoreOptions {
  readonly judge?: Judge | undefined;
  /** The user's tables. While there are none, handlers' writes are recorded but not applied. */
  readonly tables?: MemoryTables | undefined;
  /**
   * The most entries in a page. DynamoDB's limit is 1 MB instead.
   * @default 100
   */
  readonly pageSize?: number | undefined;
}

const REASONS = {
  condition: {
    type: 'condition',
    reason: { name: 'ConditionalCheckFailed', message: 'The conditional request failed' },
  },
  invalid: { type: 'invalid', reason: { name: 'ValidationError', message: 'The write does not suit the item' } },
} as const satisfies Record<string, CancellationReason>;

/** The application's table. Handlers' writes commit with its own, to the user's tables. */
export class MemoryStore implements Store {
  /** The handlers' writes that committed, in order. */
  readonly writes: Write[] = [];
  readonly tables: MemoryTables;
  judge: Judge | undefined;

  readonly #pageSize: number;
  readonly #rows = new Map<string, Row>();
  readonly #indexes = {
    status: new RowIndex(({ indexed }) => indexed && [`${indexed.status} ${indexed.shard}`, indexed.sortKey]),
    due: new RowIndex(({ due }) => due && [due.shard, sortableTime(due.at)]),
    backlog: new RowIndex(({ key, version }) => (version === undefined ? [key.pk, key.sk] : undefined)),
    sharded: new RowIndex((row) => (shardOf(row) === undefined ? undefined : ['all', ''])),
  };
  readonly #observers = new Set<(actions: readonly Action[]) => void>();
  #counts = NO_COUNTS;

  constructor({ judge, tables = new MemoryTables(), pageSize = 100 }: MemoryStoreOptions = {}) {
    this.tables = tables;
    this.judge = judge;
    this.#pageSize = pageSize;
  }

  rows(): Row[] {
    return [...this.#rows.values()];
  }

  items(): Item[] {
    return this.rows().map(itemIn);
  }

  item(key: Key): Item | undefined {
    const row = this.#rows.get(addressOf(key));
    return row && itemIn(row);
  }

  /** Calls back with the actions of each commit, just after they are applied. Returns a way to stop. */
  onCommit(observer: (actions: readonly Action[]) => void): () => void {
    this.#observers.add(observer);
    return () => this.#observers.delete(observer);
  }

  /** Deletes what has outlived its time to live. DynamoDB does so up to days late, so nothing else does it here. */
  expire(now: number): void {
    for (const { key, expiresAt = Infinity } of this.#rows.values()) if (expiresAt <= now) this.#set(key, undefined);
  }

  async get(wanted: readonly Key[]): Promise<Item[]> {
    if (new Set(wanted.map(addressOf)).size < wanted.length) {
      throw new Error('Provided list of item keys contains duplicates');
    }
    // DynamoDB answers in any order, so nothing may come to rely on this one.
    return wanted.flatMap((key) => this.item(key) ?? []).reverse();
  }

  /** Reads the user's items consistently. The answers are in the order of the keys, and undefined for no item. */
  async getItems(
    wanted: readonly { readonly TableName: string | undefined; readonly Key: Values | undefined }[],
  ): Promise<(Values | undefined)[]> {
    return wanted.map(({ TableName, Key }) => this.tables.get(TableName, Key));
  }

  async keyNamesOf(table: string): Promise<readonly string[] | undefined> {
    return this.tables.keyNamesOf(table);
  }

  async commit(actions: readonly Action[]): Promise<CommitResult> {
    const flaw = whyRefused(actions);
    if (flaw) return refused(flaw);
    const failures = actions.map((action) => this.#failureOf(action));
    if (failures.includes('refused')) return refused('The request is not valid');
    const reasons = failures.map((failure) => (failure && failure !== 'refused' ? REASONS[failure] : undefined));
    const result = this.#writeToTables(actions, reasons);
    if (result.status !== 'committed') return result;
    for (const action of actions) this.#apply(action);
    for (const observer of this.#observers) observer(actions);
    return { status: 'committed' };
  }

  async backlog(handle: string, from: number, limit: number): Promise<BacklogEntry[]> {
    const { pk, sk: first } = keys.backlogEntry(handle, from);
    return this.#indexes.backlog.query(pk, { from: first, limit }).entries.map(itemIn) as BacklogEntry[];
  }

  async byStatus<S extends IndexedStatus>(
    status: S,
    shard: number,
    range: SortKeyRange,
  ): Promise<Page<StatusEntry<S>>> {
    const limit = Math.min(range.limit ?? Infinity, this.#pageSize);
    const page = this.#indexes.status.query(`${status} ${shard}`, { ...range, limit });
    const entries = page.entries
      .flatMap(({ indexed }) => indexed ?? [])
      .map(({ sortKey, summary }) => ({ sortKey, summary: decodeSummary<S>(encodeSummary(summary)) }));
    return { entries, cursor: page.cursor };
  }

  async overdue(shard: number, now: number, cursor?: string): Promise<Page<Key>> {
    const page = this.#indexes.due.query(shard, { to: sortableTime(now), limit: this.#pageSize, cursor });
    return { entries: page.entries.map(({ key }) => key), cursor: page.cursor };
  }

  async scanShards(cursor?: string): Promise<ShardScan> {
    const page = this.#indexes.sharded.query('all', { limit: this.#pageSize, cursor });
    return { shards: Math.max(0, ...page.entries.map((row) => (shardOf(row) ?? 0) + 1)), cursor: page.cursor };
  }

  async counts(): Promise<Counts> {
    return { ...this.#counts };
  }

  #failureOf(action: Action): ReturnType<Judge> {
    if (action.type === 'write') return this.judge?.(action.write);
    if (action.type === 'remove' || action.type === 'count' || action.expect === undefined) return undefined;
    const row = this.#rows.get(addressOf(action.type === 'put' ? action.row.key : action.key));
    return (row ? row.version : UNSAVED) === action.expect ? undefined : 'condition';
  }

  /** The handlers' conditions are evaluated even when the commit has `known` reasons to fail, as DynamoDB does. */
  #writeToTables(actions: readonly Action[], known: readonly (CancellationReason | undefined)[]): CommitResult {
    const writes = actions.flatMap((action) => (action.type === 'write' ? [action.write] : []));
    try {
      const found = this.tables.isEmpty ? [] : this.tables.write(writes, { dryRun: known.some(Boolean) });
      const reasons = actions.map(({ type }, index) => (type === 'write' ? found.shift() : undefined) ?? known[index]);
      return reasons.some(Boolean) ? { status: 'cancelled', reasons } : { status: 'committed' };
    } catch (error) {
      if (error instanceof DynamoDbError) return refused(error.message, error.name);
      throw error;
    }
  }

  #set(key: Key, row: Row | undefined): void {
    const address = addressOf(key);
    const before = this.#rows.get(address);
    for (const index of Object.values(this.#indexes)) index.replace(before, row);
    if (row) this.#rows.set(address, row);
    else this.#rows.delete(address);
  }

  #apply(action: Action): void {
    if (action.type === 'put') this.#set(action.row.key, action.row);
    if (action.type === 'remove') this.#set(action.key, undefined);
    if (action.type === 'write') this.writes.push(action.write);
    if (action.type === 'count') this.#counts = sum(this.#counts, action.by);
  }
}

const itemIn = (row: Row): Item => decodeItem(row.data);

const shardOf = ({ indexed, due }: Row) => indexed?.shard ?? due?.shard;

const refused = (message: string, name = 'ValidationException'): CommitResult => ({
  status: 'refused',
  reason: { name, message },
});
