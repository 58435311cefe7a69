import { type BacklogEntry, type Counts, type Item, NO_COUNTS, UNSAVED } from '../core/model/items.ts';
import { sum } from '../core/table/changes.ts';
import { decodeItem, decodeSummary, encodeSummary } from '../core/table/format.ts';
import { addressOf, type Key, keys } from '../core/table/keys.ts';
import type { Row } from '../core/table/rows.ts';
import type { IndexedStatus, StatusEntry } from '../core/table/status-index.ts';
import type { Action, CancellationReason, CommitResult } from '../core/table/transaction.ts';
import type { Write } from '../core/table/writes.ts';
import type { Page, ShardScan, SortKeyRange, Store } from '../ports.ts';
import { whyRefused } from './refusals.ts';

/**
 * Says how DynamoDB would fail a handler's write, or nothing to let it pass. It is also asked about writes that
 * then do not commit, so keep any state of your own with `onCommit`.
 */
export type Judge = (write: Write) => 'condition' | 'invalid' | 'refused' | undefined;

export interface MemoryStoreOptions {
  readonly judge?: Judge | undefined;
  /**
   * The most entries in a page. It stands in for DynamoDB's 1 MB.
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

/** The application's table. Handlers' writes are checked and recorded, but never applied to anything. */
export class MemoryStore implements Store {
  /** The handlers' writes that committed, in order. */
  readonly writes: Write[] = [];
  judge: Judge | undefined;

  readonly #pageSize: number;
  readonly #rows = new Map<string, Row>();
  /** By partition key. */
  readonly #sortKeys = new Map<string, Set<string>>();
  readonly #observers = new Set<(actions: readonly Action[]) => void>();
  #counts = NO_COUNTS;

  constructor({ judge, pageSize = 100 }: MemoryStoreOptions = {}) {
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
    for (const [address, { expiresAt = Infinity }] of this.#rows) if (expiresAt <= now) this.#rows.delete(address);
  }

  async get(wanted: readonly Key[]): Promise<Item[]> {
    if (new Set(wanted.map(addressOf)).size < wanted.length) {
      throw new Error('Provided list of item keys contains duplicates');
    }
    // DynamoDB answers in any order, so nothing may come to rely on this one.
    return wanted.flatMap((key) => this.item(key) ?? []).reverse();
  }

  async commit(actions: readonly Action[]): Promise<CommitResult> {
    const flaw = whyRefused(actions);
    if (flaw) return refused(flaw);
    const verdicts = actions.map((action) => this.#verdictOn(action));
    if (verdicts.includes('refused')) return refused('The request is not valid');
    if (verdicts.some(Boolean)) {
      const reasons = verdicts.map((verdict) => (verdict && verdict !== 'refused' ? REASONS[verdict] : undefined));
      return { status: 'cancelled', reasons };
    }
    for (const action of actions) this.#apply(action);
    for (const observer of this.#observers) observer(actions);
    return { status: 'committed' };
  }

  async backlog(handle: string, from: number, limit: number): Promise<BacklogEntry[]> {
    const { pk, sk: first } = keys.backlogEntry(handle, from);
    const sortKeys = [...(this.#sortKeys.get(pk) ?? [])].filter((sk) => sk >= first).sort();
    return sortKeys.slice(0, limit).flatMap((sk) => (this.item({ pk, sk }) as BacklogEntry | undefined) ?? []);
  }

  async byStatus<S extends IndexedStatus>(
    status: S,
    shard: number,
    range: SortKeyRange,
  ): Promise<Page<StatusEntry<S>>> {
    const { from = '', to, newestFirst, limit = Infinity, cursor } = range;
    const [lowest, highest] = [inByteOrder(from), to === undefined ? undefined : inByteOrder(to)];
    const found: Sortable<StatusEntry>[] = [];
    for (const { indexed } of this.#rows.values()) {
      if (indexed?.status !== status || indexed.shard !== shard) continue;
      const rank = inByteOrder(indexed.sortKey);
      if (rank >= lowest && (highest === undefined || rank <= highest)) found.push({ rank, entry: indexed });
    }
    const page = pageOf(found, Math.min(limit, this.#pageSize), cursor, newestFirst);
    const entries = page.entries.map(({ sortKey, summary }) => ({
      sortKey,
      summary: decodeSummary<S>(encodeSummary(summary)),
    }));
    return { entries, cursor: page.cursor };
  }

  async overdue(shard: number, now: number, cursor?: string): Promise<Page<Key>> {
    const found: Sortable<Key>[] = [];
    for (const [address, { key, due }] of this.#rows) {
      if (due?.shard !== shard || due.at > now) continue;
      found.push({ rank: `${due.at.toFixed(3).padStart(20, '0')} ${address}`, entry: key });
    }
    return pageOf(found, this.#pageSize, cursor);
  }

  async scanShards(cursor?: string): Promise<ShardScan> {
    const found: Sortable<number>[] = [];
    for (const [address, { indexed, due }] of this.#rows) {
      const shard = indexed?.shard ?? due?.shard;
      if (shard !== undefined) found.push({ rank: address, entry: shard + 1 });
    }
    const page = pageOf(found, this.#pageSize, cursor);
    return { shards: Math.max(0, ...page.entries), cursor: page.cursor };
  }

  async counts(): Promise<Counts> {
    return { ...this.#counts };
  }

  #verdictOn(action: Action): ReturnType<Judge> {
    if (action.type === 'write') return this.judge?.(action.write);
    if (action.type === 'remove' || action.type === 'count' || action.expect === undefined) return undefined;
    const row = this.#rows.get(addressOf(action.type === 'put' ? action.row.key : action.key));
    return (row ? row.version : UNSAVED) === action.expect ? undefined : 'condition';
  }

  #apply(action: Action): void {
    if (action.type === 'put') {
      const { key } = action.row;
      this.#rows.set(addressOf(key), action.row);
      this.#sortKeys.set(key.pk, (this.#sortKeys.get(key.pk) ?? new Set<string>()).add(key.sk));
    }
    if (action.type === 'remove') {
      this.#rows.delete(addressOf(action.key));
      this.#sortKeys.get(action.key.pk)?.delete(action.key.sk);
    }
    if (action.type === 'write') this.writes.push(action.write);
    if (action.type === 'count') this.#counts = sum(this.#counts, action.by);
  }
}

const itemIn = (row: Row): Item => decodeItem(row.data);

const refused = (message: string): CommitResult => ({
  status: 'refused',
  reason: { name: 'ValidationException', message },
});

/** DynamoDB sorts text by its UTF-8 bytes, and JavaScript by its UTF-16 units. */
const inByteOrder = (text: string) => Buffer.from(text).toString('latin1');

interface Sortable<T> {
  readonly rank: string;
  readonly entry: T;
}

function pageOf<T>(all: Sortable<T>[], size: number, cursor: string | undefined, descending = false): Page<T> {
  const follows = (a: string, b: string) => (descending ? a < b : a > b);
  const page = all
    .filter(({ rank }) => !cursor || follows(rank, cursor))
    .sort((a, b) => (follows(a.rank, b.rank) ? 1 : -1))
    .slice(0, size);
  // Like DynamoDB's, a full page has a cursor even when nothing follows.
  return { entries: page.map(({ entry }) => entry), cursor: page.length === size ? page.at(-1)?.rank : undefined };
}
