import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import { UnknownFormatError } from '../core/model/errors.ts';
import type { Item } from '../core/model/items.ts';
import { SECOND } from '../core/model/settings.ts';
import { compress, decompress } from '../core/table/compression.ts';
import { decodeItem, decodeSummary, encodeSummary, FORMATS } from '../core/table/format.ts';
import type { Key } from '../core/table/keys.ts';
import type { Row } from '../core/table/rows.ts';
import type { IndexedStatus, StatusEntry } from '../core/table/status-index.ts';
import { TABLE } from './deployment.ts';

export type StoredItem = Record<string, AttributeValue>;

/** Below this, `data` and the other attributes fit in one write unit as they are. */
const COMPRESS_FROM = { indexed: 500, other: 800 } as const;

const { statusIndex, dueIndex } = TABLE;

export const storedKey = ({ pk, sk }: Key): StoredItem => ({
  [TABLE.partitionKey]: { S: pk },
  [TABLE.sortKey]: { S: sk },
});

export const statusPartition = (status: IndexedStatus, shard: number): AttributeValue => ({ S: `${status}#${shard}` });

export const duePartition = (shard: number): AttributeValue => ({ S: String(shard) });

/** The shard of either index's partition key. */
export const shardIn = (partition: AttributeValue | undefined): number => Number(partition?.S?.split('#').at(-1) ?? 0);

export function storedRow({ key, version, data, format, compressible, expiresAt, indexed, due }: Row): StoredItem {
  const isCompressed = compressible && data.length > COMPRESS_FROM[indexed ? 'indexed' : 'other'];
  const stored = Object.assign(storedKey(key), {
    format: { N: String(isCompressed ? FORMATS.newest : format) },
    data: isCompressed ? { B: compress(data) } : { S: data },
  });
  if (version !== undefined) stored.version = { S: version };
  if (expiresAt !== undefined) stored[TABLE.timeToLive] = { N: String(Math.ceil(expiresAt / SECOND)) };
  if (indexed) {
    stored[statusIndex.partitionKey] = statusPartition(indexed.status, indexed.shard);
    // The longest id is 768 bytes, so the sort key stays well inside DynamoDB's limit of 1,024.
    stored[statusIndex.sortKey] = { S: indexed.sortKey };
    stored.summary = { S: encodeSummary(indexed.summary) };
  }
  if (due) {
    stored[dueIndex.partitionKey] = duePartition(due.shard);
    stored[dueIndex.sortKey] = { N: String(due.at) };
  }
  return stored;
}

const textIn = (stored: StoredItem, name: string) => stored[name]?.S ?? '';

export const keyIn = (stored: StoredItem): Key => ({
  pk: textIn(stored, TABLE.partitionKey),
  sk: textIn(stored, TABLE.sortKey),
});

export function checkFormat(stored: StoredItem): void {
  if (Number(stored.format?.N) <= FORMATS.newest) return;
  throw new UnknownFormatError(
    `The item ${keyIn(stored).pk} has format ${stored.format?.N ?? 'none'}, and this version of sqs-antidote reads up to format ${FORMATS.newest}. Upgrade sqs-antidote.`,
  );
}

export function itemIn(stored: StoredItem): Item {
  checkFormat(stored);
  return decodeItem(stored.data?.B ? decompress(stored.data.B) : textIn(stored, 'data'));
}

export const statusEntryIn = <S extends IndexedStatus>(stored: StoredItem): StatusEntry<S> => ({
  sortKey: textIn(stored, statusIndex.sortKey),
  summary: decodeSummary<S>(textIn(stored, 'summary')),
});
