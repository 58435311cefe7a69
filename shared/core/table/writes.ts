import { isDeepStrictEqual } from 'node:util';
import { InvalidInputError } from '../model/errors.ts';
import { DYNAMODB } from '../model/limits.ts';
import { copyValues, type Values, weightOf } from './values.ts';

interface Conditional {
  TableName: string | undefined;
  ConditionExpression?: string | undefined;
  ExpressionAttributeNames?: Record<string, string> | undefined;
  ExpressionAttributeValues?: Values | undefined;
  ReturnValuesOnConditionCheckFailure?: 'ALL_OLD' | 'NONE' | undefined;
}

/** One of the document client's transact items. It has exactly one of these fields. */
export interface Write {
  Put?: (Conditional & { Item: Values | undefined }) | undefined;
  Update?: (Conditional & { Key: Values | undefined; UpdateExpression: string | undefined }) | undefined;
  Delete?: (Conditional & { Key: Values | undefined }) | undefined;
  ConditionCheck?: (Conditional & { Key: Values | undefined }) | undefined;
  /**
   * What it means when its condition fails. `'reject'` is as if the handler had thrown `NonRetryableError`. `'rerun'`
   * is a lost race: the handler runs again, and only 20 in a row count as an attempt.
   * @default 'retry', a failed attempt
   */
  onConditionFailed?: 'reject' | 'rerun' | 'retry' | undefined;
}

/** A write as it is committed. */
export interface StagedWrite extends Write {
  /** A put's key, where that is known. */
  readonly itemKey?: Values | undefined;
  /** Its condition checks that the item is as `tx.get` found it: and nothing else, or beside the handler's own. */
  readonly checksRead?: 'only' | 'also' | undefined;
}

export const OPERATIONS = ['Put', 'Update', 'Delete', 'ConditionCheck'] as const;

/** Checks, copies and measures a write, so that whatever is wrong with it is thrown in the handler that staged it. */
export function staged(write: Write, index: number): { copy: Write; bytes: number } {
  const [operation, ...others] = OPERATIONS.filter((operation) => write?.[operation]);
  if (!operation || others.length > 0) {
    throw new InvalidInputError(`Write ${index + 1} must have exactly one of ${OPERATIONS.join(', ')}.`);
  }
  const name = () => nameOf(write, index);
  if (!tableOf(write) || !(write.Put?.Item ?? itemKeyOf(write))) {
    throw new InvalidInputError(`${name()} needs a TableName and ${write.Put ? 'an Item' : 'a Key'}.`);
  }

  const fields: Values = { ...write[operation] };
  let bytes = 0;
  for (const field of Object.keys(fields)) {
    const value = fields[field];
    if (typeof value !== 'object' || value === null) continue;
    fields[field] = copyValues(value as Values, name);
    const weight = weightOf(fields[field]);
    if (field === 'Item' && weight > DYNAMODB.maxItemBytes) {
      throw new InvalidInputError(
        `${name()} has an item of ${weight} bytes, and the limit is ${DYNAMODB.maxItemBytes}.`,
      );
    }
    bytes += weight;
  }
  const { onConditionFailed } = write;
  if (onConditionFailed === undefined) return { copy: { [operation]: fields }, bytes };
  if (!['reject', 'rerun', 'retry'].includes(onConditionFailed)) {
    throw new InvalidInputError(`${name()} has an onConditionFailed that is not 'reject', 'rerun' or 'retry'.`);
  }
  return { copy: { [operation]: fields, onConditionFailed }, bytes };
}

export const operationOf = (write: Write) => write.Put ?? write.Update ?? write.Delete ?? write.ConditionCheck;

const tableOf = (write: Write) => operationOf(write)?.TableName;
export const itemKeyOf = (write: StagedWrite) =>
  (write.Update ?? write.Delete ?? write.ConditionCheck)?.Key ?? write.itemKey;

/** Such as `Write 2 (Update on Accounts)`. It leaves out keys and values, which come from the body. */
export function nameOf(write: Write, index: number): string {
  return `Write ${index + 1} (${OPERATIONS.find((operation) => write[operation])} on ${tableOf(write) ?? 'no table'})`;
}

/** Whether two writes touch one item. Two puts do not say which attributes are their key, so nobody can tell. */
export function sameItem(a: Write, b: Write): boolean | 'perhaps' {
  if (tableOf(a) !== tableOf(b)) return false;
  const key = itemKeyOf(a) ?? itemKeyOf(b);
  if (!key) return 'perhaps';
  const [ours, theirs] = [a, b].map((write) => itemKeyOf(write) ?? write.Put?.Item);
  return Object.keys(key).every((name) => isDeepStrictEqual(ours?.[name], theirs?.[name]));
}

/** Finds writes to one item without comparing every pair, since a batch can have thousands. */
export class WriteSet {
  /** One key attribute of each table. A table that only gets puts has none that we know. */
  readonly #keyNames = new Map<string | undefined, string>();
  readonly #byKeyValue = new Map<unknown, Write[]>();
  readonly #all: Write[] = [];

  /** It starts empty, and `candidates` are all the writes that it will be given or asked about. */
  constructor(candidates: readonly Write[]) {
    for (const write of candidates) {
      const [name] = Object.keys(itemKeyOf(write) ?? {});
      if (name !== undefined) this.#keyNames.set(tableOf(write), name);
    }
  }

  add(write: Write): void {
    this.#all.push(write);
    this.#neighboursOf(write)?.push(write);
  }

  has(write: Write): boolean {
    return this.#neighboursOf(write)?.some((other) => sameItem(write, other) === true) ?? false;
  }

  mayHave(write: Write): boolean {
    return this.#all.some((other) => sameItem(write, other));
  }

  #neighboursOf(write: Write): Write[] | undefined {
    const name = this.#keyNames.get(tableOf(write));
    if (name === undefined) return undefined;
    const value = (itemKeyOf(write) ?? write.Put?.Item)?.[name];
    // A Map compares buffers by identity, so all binary keys go under one entry.
    const entry = typeof value === 'object' ? null : value;
    if (!this.#byKeyValue.has(entry)) this.#byKeyValue.set(entry, []);
    return this.#byKeyValue.get(entry);
  }
}
