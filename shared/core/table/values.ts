import { types } from 'node:util';
import { InvalidInputError } from '../model/errors.ts';
import { describePath } from '../model/json-text.ts';
import { DYNAMODB } from '../model/limits.ts';
import { trimmed } from '../model/reason.ts';

export type Values = Record<string, unknown>;

/** The document client's exact number, known by its shape since a bundle can hold two copies of the SDK. */
const isNumberValue = (value: object): boolean => 'toAttributeValue' in value;

function setKindOf(element: unknown): 'string' | 'number' | 'binary' | undefined {
  if (typeof element === 'string') return 'string';
  if (typeof element === 'number' || typeof element === 'bigint' || isNumberValue(Object(element))) return 'number';
  return ArrayBuffer.isView(element) || types.isAnyArrayBuffer(element) ? 'binary' : undefined;
}

/**
 * Copies an item, a key or an expression's values, so that a handler's later changes do not reach them.
 * It throws for whatever DynamoDB cannot store, and names the attribute.
 */
export function copyValues(values: Values, owner: () => string, reader: 'sdk' | 'handler' = 'sdk'): Values {
  const path: (string | number)[] = [];
  const parents: object[] = [];

  function refuse(what: string, advice: string): never {
    throw new InvalidInputError(
      `${owner()} has ${what} at ${trimmed(describePath(path), 200) || 'its top'}. ${advice}`,
    );
  }

  function copyAt(step: string | number, value: unknown): unknown {
    path.push(step);
    const copied = copy(value);
    path.pop();
    return copied;
  }

  function copy(value: unknown): unknown {
    if (typeof value === 'number' && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) {
      refuse(Number.isFinite(value) ? 'a number past 2^53' : String(value), 'Use a string, or a bigint.');
    }
    if (typeof value === 'symbol') refuse('a symbol', 'Use a string.');
    if (typeof value !== 'object' || value === null) return value;
    if (Buffer.isBuffer(value)) return Buffer.from(value);
    if (ArrayBuffer.isView(value))
      return Uint8Array.from(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    if (types.isAnyArrayBuffer(value)) return value.slice(0);
    if (types.isBoxedPrimitive(value)) return copy(value.valueOf());
    if (isNumberValue(value)) return value;

    if (parents.includes(value)) refuse('a circular reference', 'Pick the fields to store into a plain object.');
    if (parents.length > DYNAMODB.maxDepth) refuse(`more than ${DYNAMODB.maxDepth} levels`, 'Store it as JSON text.');
    parents.push(value);
    const copied = copyContainer(value);
    parents.pop();
    return copied;
  }

  function copyContainer(value: object): unknown {
    if (Array.isArray(value)) return value.map((element, index) => copyAt(index, element));
    if (types.isSet(value)) {
      if (value.size === 0) refuse('an empty Set', 'Leave the attribute out, or use an array.');
      const kinds = new Set([...value].map(setKindOf));
      if (kinds.size > 1 || kinds.has(undefined))
        refuse('a Set that is not all strings, numbers or bytes', 'Use an array.');
      return new Set([...value].map((element, index) => copyAt(index, element)));
    }
    if (types.isMap(value)) return new Map([...value].map(([name, field]) => [name, copyAt(String(name), field)]));
    if (types.isDate(value)) refuse('a Date', 'Use its toISOString() or getTime().');

    const kind: string = Object.getPrototypeOf(value)?.constructor?.name ?? 'Object';
    if (kind !== 'Object') refuse(`an instance of ${kind}`, 'Pick the fields to store into a plain object.');
    const fields: Values = { ...value };
    for (const name of Object.keys(fields)) fields[name] = copyAt(name, fields[name]);
    // The SDK tells a plain object by its `constructor`, so an attribute of that name would hide it.
    return reader === 'sdk' && Object.hasOwn(fields, 'constructor') ? new Map(Object.entries(fields)) : fields;
  }

  return copy(values) as Values;
}

/** The bytes that DynamoDB counts for an item or a value, to within a few. */
export function weightOf(value: unknown): number {
  if (typeof value === 'string') return Buffer.byteLength(value);
  if (typeof value === 'number' || typeof value === 'bigint') return Math.ceil(String(value).length / 2) + 1;
  if (typeof value !== 'object' || value === null) return value === undefined ? 0 : 1;
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return value.byteLength;

  let bytes = 3;
  if (value instanceof Set) for (const element of value) bytes += weightOf(element);
  else if (Array.isArray(value)) for (const element of value) bytes += 1 + weightOf(element);
  else if (value instanceof Map) for (const [name, field] of value) bytes += 1 + weightOf(name) + weightOf(field);
  else for (const name of Object.keys(value)) bytes += 1 + weightOf(name) + weightOf(Reflect.get(value, name));
  return bytes;
}
