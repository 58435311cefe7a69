import { isDeepStrictEqual } from 'node:util';
import { InvalidInputError } from '../model/errors.ts';
import type { Values } from './values.ts';
import { copyValues } from './values.ts';
import type { StagedWrite, Write } from './writes.ts';
import { OPERATIONS, operationOf, sameItem } from './writes.ts';

/** One of the user's items, as the document client's `get` names it. */
export interface ItemAddress {
  readonly TableName: string | undefined;
  readonly Key: Values | undefined;
}

/** An item as a handler has read it. */
export interface Read extends ItemAddress {
  readonly item: Values | undefined;
}

export const DEFAULT_VERSION_ATTRIBUTE = '_version';

/** Each is compared in the commit's condition, and an expression may have 300 operators and 4 KB. */
const MAX_ATTRIBUTES = 100;

export const touches = (write: Write, { TableName, Key }: ItemAddress): boolean =>
  sameItem(write, { Delete: { TableName, Key } }) === true;

/** The same text for the same item, whatever the order of its key's attributes. */
export function textOfAddress({ TableName, Key = {} }: ItemAddress): string {
  const textOf = (value: unknown) =>
    value instanceof Uint8Array ? Buffer.from(value).toString('base64') : `${typeof value === 'string'} ${value}`;
  return JSON.stringify([
    TableName,
    ...Object.keys(Key)
      .sort()
      .map((name) => [name, textOf(Key[name])]),
  ]);
}

export function checkGuardable({ TableName, item = {} }: Read, versionAttribute: string): void {
  if (Object.keys(item).filter((name) => name !== versionAttribute).length > MAX_ATTRIBUTES) {
    throw new InvalidInputError(
      `tx.get found an item of more than ${MAX_ATTRIBUTES} attributes in ${TableName}, which is more than a commit can check.`,
    );
  }
  if (typeof (item[versionAttribute] ?? 0) !== 'number') {
    throw new InvalidInputError(
      `An item in ${TableName} has a ${versionAttribute} that is not a number. Give the player another versionAttribute.`,
    );
  }
}

export const isUnchanged = ({ item }: Read, now: Values | undefined): boolean => isDeepStrictEqual(item, now);

/**
 * Makes a handler's writes conditional on what it has read. A write to an item that was read checks that item itself
 * and raises its version. Any other item that was read gets a check of its own.
 */
export function guardedBy(
  reads: readonly Read[],
  writes: readonly Write[],
  versionAttribute: string,
): readonly StagedWrite[] {
  if (reads.length === 0) return writes;
  const guarded = writes.map((write) => {
    const read = reads.find((read) => touches(write, read));
    return read ? guard(withNextVersion(write, read, versionAttribute), read, versionAttribute) : write;
  });
  const unwritten = reads.filter((read) => !writes.some((write) => touches(write, read)));
  const checks = unwritten.map((read) =>
    guard({ ConditionCheck: { TableName: read.TableName, Key: read.Key } }, read, versionAttribute),
  );
  return [...guarded, ...checks];
}

// Placeholders that a handler's own expressions will not have.
const [NAME, VALUE] = ['#_r', ':_r'];

function guard(write: Write, { Key = {}, item }: Read, versionAttribute: string): StagedWrite {
  const [keyName = ''] = Object.keys(Key);
  const names: Record<string, string> = { [NAME]: keyName };
  const values: Values = {};
  const terms = [item ? `attribute_exists(${NAME})` : `attribute_not_exists(${NAME})`];
  const compared = item ? new Set([...Object.keys(item), versionAttribute]) : [];
  for (const [index, name] of [...compared].filter((name) => !Object.hasOwn(Key, name)).entries()) {
    const value = item?.[name];
    names[NAME + index] = name;
    if (value !== undefined) values[VALUE + index] = value;
    terms.push(value === undefined ? `attribute_not_exists(${NAME}${index})` : `${NAME}${index} = ${VALUE}${index}`);
  }

  const own = operationOf(write)?.ConditionExpression;
  // DynamoDB refuses redundant parentheses. With AND binding tighter, only an OR needs any.
  const ownTerm = own && /\bOR\b/i.test(withoutGroups(own)) ? `(${own})` : own;
  const ConditionExpression = [...terms, ...(ownTerm ? [ownTerm] : [])].join(' AND ');
  return {
    ...extended(
      write,
      { ConditionExpression },
      names,
      copyValues(values, () => 'An item that was read'),
    ),
    itemKey: Key,
    checksRead: own ? 'also' : 'only',
  };
}

function withoutGroups(expression: string): string {
  const outer = expression.replace(/\([^()]*\)/g, '');
  return outer === expression ? outer : withoutGroups(outer);
}

function withNextVersion(write: Write, { item }: Read, versionAttribute: string): Write {
  const version = Number(item?.[versionAttribute] ?? 0) + 1;
  if (write.Put) return extended(write, { Item: { ...write.Put.Item, [versionAttribute]: version } });
  const { UpdateExpression, ExpressionAttributeNames = {} } = write.Update ?? {};
  if (!UpdateExpression) return write;

  // An update that sets the version itself is left to do so, since DynamoDB refuses two changes to one path.
  const words = UpdateExpression.match(/(?<![.:\w#])#?\w+/g) ?? [];
  if (words.some((word) => (word.startsWith('#') ? ExpressionAttributeNames[word] : word) === versionAttribute))
    return write;
  const assignment = `SET ${NAME}v = ${VALUE}v`;
  const withSet = UpdateExpression.replace(/(?<![\w#:.])SET(?!\w)/i, `${assignment}, `);
  const expression = withSet === UpdateExpression ? `${assignment} ${UpdateExpression}` : withSet;
  return extended(
    write,
    { UpdateExpression: expression },
    { [`${NAME}v`]: versionAttribute },
    { [`${VALUE}v`]: version },
  );
}

/** DynamoDB refuses an empty map of names or values, so one is set only if it has entries. */
function extended(write: Write, change: Values, names: Record<string, string> = {}, values: Values = {}): Write {
  const operation = OPERATIONS.find((name) => write[name]) ?? 'ConditionCheck';
  const fields = write[operation];
  const merged = <T extends object>(own: T | undefined, ours: T) =>
    Object.keys(ours).length > 0 ? { ...own, ...ours } : own;
  const ExpressionAttributeNames = merged(fields?.ExpressionAttributeNames, names);
  const ExpressionAttributeValues = merged(fields?.ExpressionAttributeValues, values);
  return { ...write, [operation]: { ...fields, ...change, ExpressionAttributeNames, ExpressionAttributeValues } };
}
