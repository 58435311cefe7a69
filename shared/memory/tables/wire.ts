import { isAnyArrayBuffer } from 'node:util/types';
import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import { unmarshalled } from '../../aws/marshalled.ts';
import type { Values } from '../../core/table/values.ts';

/** An item in DynamoDB's JSON, where binary values are base64. */
export type WireItem = Record<string, WireValue>;

interface WireValue {
  readonly B?: string;
  readonly BS?: string[];
  readonly L?: WireValue[];
  readonly M?: WireItem;
}

/** The fields of a request that the kit itself reads. */
export interface WireRequest {
  readonly TableName?: string;
  readonly Item?: WireItem;
  readonly Key?: WireItem;
  readonly [field: string]: unknown;
}

/** A copy of something marshalled, as the SDK would send it. */
export function toWire<Wire>(marshalled: object): Wire {
  const text = JSON.stringify(marshalled, function (this: Values, name, value) {
    // By now `value` has been through Buffer's toJSON.
    const given = this[name];
    if (isAnyArrayBuffer(given)) return Buffer.from(given).toString('base64');
    if (!ArrayBuffer.isView(given)) return value;
    return Buffer.from(given.buffer, given.byteOffset, given.byteLength).toString('base64');
  });
  return JSON.parse(text);
}

/** An item as the document client would return it. */
export const fromWire = (item: WireItem): Values => unmarshalled(decodedItem(item));

const decodedItem = (item: WireItem): Record<string, AttributeValue> =>
  Object.fromEntries(Object.entries(item).map(([name, value]) => [name, decoded(value)]));

function decoded(value: WireValue): AttributeValue {
  if (value.B !== undefined) return { B: bytesOf(value.B) };
  if (value.BS) return { BS: value.BS.map(bytesOf) };
  if (value.L) return { L: value.L.map(decoded) };
  return value.M ? { M: decodedItem(value.M) } : (value as AttributeValue);
}

const bytesOf = (base64: string) => new Uint8Array(Buffer.from(base64, 'base64'));

/** An error that DynamoDB would answer with. Its name is DynamoDB's code. */
export class DynamoDbError extends Error {
  /** What else the answer holds. */
  readonly fields: object;

  constructor(code: string, message: string, fields: object = {}) {
    super(message);
    this.name = code;
    this.fields = fields;
  }
}
