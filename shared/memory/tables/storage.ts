import { Readable } from 'node:stream';
import { type KeyRange, SortedMap } from '../sorted-map.ts';
import type { TableDescription } from './definition.ts';
import { DynamoDbError } from './wire.ts';

type Callback = (error: Error | null, value?: unknown) => void;

/**
 * What dynalite keeps its data in, in place of its own LevelDB. It calls back at once, so that a transaction is one
 * step that neither a timer nor another request can come between, and it can undo writes.
 */
export class Storage {
  readonly options = { maxItemSize: 400 * 1024 };
  readonly descriptions = new Map<string, TableDescription>();
  /** The JSON of the items in each table and index. */
  readonly #items = new Map<string, SortedMap<string>>();
  #undos: (() => void)[] | undefined;

  /** Keeps what `work` wrote only if it returns true. */
  tentatively(work: () => boolean): void {
    const [outer, undos] = [this.#undos, [] as (() => void)[]];
    let keep = false;
    this.#undos = undos;
    try {
      keep = work();
    } finally {
      this.#undos = outer;
      if (keep) outer?.push(...undos);
      else for (const undo of undos.reverse()) undo();
    }
  }

  describe(table: string | undefined): TableDescription {
    const description = this.descriptions.get(table ?? '');
    if (description) return description;
    const known = [...this.descriptions.keys()].join(', ') || 'none';
    const message = `The table ${table} is not in the test application's \`tables\`, which has ${known}.`;
    throw new DynamoDbError('ResourceNotFoundException', message);
  }

  itemsOf(table: string): string[] {
    return this.#itemsIn(table)
      .range()
      .map(([, json]) => json);
  }

  // The methods from here on are those that dynalite calls.

  getTable(table: string, ...rest: [Callback] | [checkStatus: boolean, Callback]): void {
    (rest.at(-1) as Callback)(null, { ...this.describe(table), TableStatus: 'ACTIVE' });
  }

  getIndexDb(_type: string, table: string, index: string) {
    return this.getItemDb(`${table}/${index}`);
  }

  getItemDb(name: string) {
    const items = this.#itemsIn(name);
    const set = (key: string, json: string | undefined, done: Callback) => {
      const before = items.get(key);
      this.#undos?.push(() => items.set(key, before));
      items.set(key, json);
      done(null);
    };
    return {
      lock: (_key: string, work: (release: (done: Callback) => Callback) => void) => work((done) => done),
      get: (key: string, done: Callback) => done(null, JSON.parse(items.get(key) ?? 'null') ?? undefined),
      put: (key: string, item: object, done: Callback) => set(key, JSON.stringify(item), done),
      del: (key: string, done: Callback) => set(key, undefined, done),
      createValueStream({ limit = -1, ...range }: KeyRange) {
        const entries = items.range({ ...range, limit: limit < 0 ? Infinity : limit });
        return Readable.from(entries.map(([, json]) => JSON.parse(json)));
      },
    };
  }

  #itemsIn(name: string): SortedMap<string> {
    const items = this.#items.get(name) ?? new SortedMap<string>();
    this.#items.set(name, items);
    return items;
  }
}
