import type { AttributeValue, BatchGetItemInput, TransactWriteItem } from '@aws-sdk/client-dynamodb';
import { TABLE } from '../../shared/aws/deployment.ts';
import type { Call } from './proxy.ts';

type Item = Record<string, AttributeValue>;

export interface Units {
  /** Write request units on the tables themselves. */
  writes: number;
  /** Write request units on each index. A transaction does not double these. */
  statusWrites: number;
  dueWrites: number;
  reads: number;
}

const INDEXES = [
  { unit: 'statusWrites', ...TABLE.statusIndex },
  { unit: 'dueWrites', projected: [], ...TABLE.dueIndex },
] as const;

const WRITE_UNIT_BYTES = 1024;
const READ_UNIT_BYTES = 4096;

/** Works out from the requests what DynamoDB would bill. It must see every write, to know what each one replaces. */
export class Meter {
  readonly #items = new Map<string, Item>();

  unitsOf(calls: readonly Call[]): Units {
    const units = { writes: 0, statusWrites: 0, dueWrites: 0, reads: 0 };
    for (const { operation, body } of calls) {
      const input = () => JSON.parse(body.toString());
      if (operation === 'BatchGetItem') this.#read(input(), units);
      if (operation === 'PutItem') this.#write({ Put: input() }, 1, units);
      if (operation === 'UpdateItem') this.#write({ Update: input() }, 1, units);
      if (operation === 'DeleteItem') this.#write({ Delete: input() }, 1, units);
      if (operation === 'TransactWriteItems') for (const write of input().TransactItems) this.#write(write, 2, units);
    }
    return units;
  }

  /** Reading an item that does not exist costs a unit too. */
  #read({ RequestItems = {} }: BatchGetItemInput, units: Units): void {
    for (const [table, { Keys = [], ConsistentRead }] of Object.entries(RequestItems)) {
      for (const key of Keys) {
        units.reads += unitsFor(this.#items.get(addressOf(table, key)), READ_UNIT_BYTES) * (ConsistentRead ? 1 : 0.5);
      }
    }
  }

  #write({ Put, Update, Delete, ConditionCheck }: TransactWriteItem, factor: number, units: Units): void {
    const keyed = Update ?? Delete ?? ConditionCheck;
    const address = addressOf((Put ?? keyed)?.TableName, Put?.Item ?? keyed?.Key);
    const before = this.#items.get(address);
    // An update is sized as if each of its values were a new attribute, which errs on the high side.
    const after = Delete ? undefined : (Put?.Item ?? { ...before, ...Update?.ExpressionAttributeValues });
    units.writes += factor * Math.max(unitsFor(before, WRITE_UNIT_BYTES), unitsFor(after, WRITE_UNIT_BYTES));
    for (const index of INDEXES) units[index.unit] += indexWrites(index, before, after);
    if (after) this.#items.set(address, after);
    else this.#items.delete(address);
  }
}

const addressOf = (table: string | undefined, item: Item = {}) =>
  JSON.stringify([table, item.id, item[TABLE.partitionKey], item[TABLE.sortKey]]);

/** An entry that stays as it is costs nothing, and one whose key changes is a delete and a put. */
function indexWrites(index: (typeof INDEXES)[number], before: Item | undefined, after: Item | undefined): number {
  const key = [index.partitionKey, index.sortKey];
  const names = [...key, ...index.projected, TABLE.partitionKey, TABLE.sortKey];
  const entries = [before, after].flatMap((item) => (item?.[index.partitionKey] ? [pick(item, names)] : []));
  const costs = entries.map((entry) => unitsFor(entry, WRITE_UNIT_BYTES));
  const shares = (names: readonly string[]) =>
    entries.length === 2 && new Set(entries.map((entry) => JSON.stringify(pick(entry, names)))).size === 1;
  if (shares(names)) return 0;
  return shares(key) ? Math.max(...costs) : costs.reduce((sum, cost) => sum + cost, 0);
}

const pick = (item: Item, names: readonly string[]): Item =>
  Object.fromEntries(Object.entries(item).filter(([name]) => names.includes(name)));

/** Every attribute here is a string or a number. */
function unitsFor(item: Item | undefined, unitBytes: number): number {
  let bytes = 0;
  for (const [name, { S = '', N }] of Object.entries(item ?? {})) {
    bytes += Buffer.byteLength(name + S) + (N === undefined ? 0 : Math.ceil(N.length / 2) + 1);
  }
  return Math.max(Math.ceil(bytes / unitBytes), 1);
}
