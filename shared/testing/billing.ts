import type { AttributeValue, TransactWriteItem } from '@aws-sdk/client-dynamodb';
import { unmarshall } from '@aws-sdk/util-dynamodb';
import { TABLE } from '../aws/deployment.ts';
import { weightOf } from '../core/table/values.ts';

type Attributes = Record<string, AttributeValue>;

const WRITE_UNIT_BYTES = 1024;
const READ_UNIT_BYTES = 4096;

interface Index {
  readonly partitionKey: string;
  readonly sortKey: string;
  readonly projected?: readonly string[];
}

/** DynamoDB's on-demand request units. */
export interface Units {
  tableWrites: number;
  /** A transaction does not double the writes to an index. */
  statusIndexWrites: number;
  dueIndexWrites: number;
  reads: number;
}

export const allWritesIn = (units: Units): number => units.tableWrites + units.statusIndexWrites + units.dueIndexWrites;

/** The attributes of a table's key, if they are known. */
export type KeyNames = (table: string | undefined) => readonly string[] | undefined;

/** Works out what DynamoDB would bill. It must see every write, to know what each one replaces. */
export class Bill {
  units: Units = { tableWrites: 0, statusIndexWrites: 0, dueIndexWrites: 0, reads: 0 };
  readonly #items = new Map<string, Attributes>();
  /** By table, as reads and other writes have shown them. A put does not say which of its attributes are its key. */
  readonly #keyNames = new Map<string | undefined, string[]>();
  readonly #knownKeyNames: KeyNames;

  constructor(knownKeyNames: KeyNames = () => undefined) {
    this.#knownKeyNames = knownKeyNames;
  }

  /** Reading an item that does not exist costs a unit too. */
  get(table: string, key: Attributes, consistent = true): void {
    this.#keyNames.set(table, Object.keys(key).sort());
    this.query(bytesOf(this.#items.get(this.#addressOf(table, key) ?? '')), consistent);
  }

  query(bytes: number, consistent: boolean): void {
    this.units.reads += unitsFor(bytes, READ_UNIT_BYTES) * (consistent ? 1 : 0.5);
  }

  /** A write that is cancelled, or whose condition fails, costs the table the same, and changes no index. */
  write(
    { Put, Update, Delete, ConditionCheck }: TransactWriteItem,
    { inTransaction = false, applied = true } = {},
  ): void {
    const keyed = Update ?? Delete ?? ConditionCheck;
    if (keyed?.Key) this.#keyNames.set(keyed.TableName, Object.keys(keyed.Key).sort());
    const address = this.#addressOf((Put ?? keyed)?.TableName, Put?.Item ?? keyed?.Key);
    const before = this.#items.get(address ?? '');
    // An update is sized as if each of its values were a new attribute, which errs on the high side.
    const after = Delete
      ? undefined
      : Update
        ? { ...before, ...Update.ExpressionAttributeValues }
        : (Put?.Item ?? before);

    this.units.tableWrites +=
      (inTransaction ? 2 : 1) * unitsFor(Math.max(bytesOf(before), bytesOf(after)), WRITE_UNIT_BYTES);
    if (!applied) return;
    this.units.statusIndexWrites += indexWrites(TABLE.statusIndex, before, after);
    this.units.dueIndexWrites += indexWrites(TABLE.dueIndex, before, after);
    if (address === undefined) return;
    if (after) this.#items.set(address, after);
    else this.#items.delete(address);
  }

  #addressOf(table: string | undefined, item: Attributes = {}): string | undefined {
    const names =
      this.#knownKeyNames(table) ??
      this.#keyNames.get(table) ??
      (TABLE.sortKey in item ? [TABLE.partitionKey, TABLE.sortKey] : undefined);
    return names && JSON.stringify([table, ...names.map((name) => item[name])]);
  }
}

/** An entry that stays as it is costs nothing, and one whose key changes is a delete and a put. */
function indexWrites(index: Index, before?: Attributes, after?: Attributes): number {
  const key = [index.partitionKey, index.sortKey];
  const names = [...key, ...(index.projected ?? []), TABLE.partitionKey, TABLE.sortKey];
  const entries = [before, after].flatMap((item) => (item?.[index.partitionKey] ? [pick(item, names)] : []));
  const costs = entries.map((entry) => unitsFor(bytesOf(entry), WRITE_UNIT_BYTES));
  const agreeOn = (names: readonly string[]) =>
    entries.length === 2 && new Set(entries.map((entry) => JSON.stringify(pick(entry, names)))).size === 1;
  if (agreeOn(names)) return 0;
  return agreeOn(key) ? Math.max(...costs) : costs.reduce((sum, cost) => sum + cost, 0);
}

const pick = (item: Attributes, names: readonly string[]): Attributes =>
  Object.fromEntries(Object.entries(item).filter(([name]) => names.includes(name)));

const bytesOf = (item: Attributes = {}) => weightOf(unmarshall(item));

const unitsFor = (bytes: number, unitBytes: number) => Math.max(Math.ceil(bytes / unitBytes), 1);
