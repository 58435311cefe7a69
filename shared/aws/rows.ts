import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import type { Item } from '../core/items.ts';
import type { Key, Row, Shelf, ShelfEntry } from '../core/layout.ts';
import { SECOND } from '../core/settings.ts';
import { TABLE } from './deployment.ts';

export type StoredItem = Record<string, AttributeValue>;

/** On every item, so that code from before a change of format stops instead of misreading it. */
export const FORMAT = { N: '1' } as const;

/** The table holds an item that a later version of this package wrote. */
export class UnknownFormatError extends Error {
  override name = 'UnknownFormatError';
}

const { shelfIndex, dueIndex } = TABLE;

export const storedKey = ({ pk, sk }: Key): StoredItem => ({
  [TABLE.partitionKey]: { S: pk },
  [TABLE.sortKey]: { S: sk },
});

export const shelfPartition = (shelf: Shelf, shard: number): AttributeValue => ({ S: `${shelf}#${shard}` });

export const duePartition = (shard: number): AttributeValue => ({ S: String(shard) });

/** The shard of either index's partition key. */
export const shardIn = (partition: AttributeValue | undefined): number => Number(partition?.S?.split('#').at(-1) ?? 0);

export function storedRow({ key, version, data, expiresAt, shelved, due }: Row): StoredItem {
  const stored = Object.assign(storedKey(key), { format: FORMAT, data: { S: data } });
  if (version !== undefined) stored.version = { S: version };
  if (expiresAt !== undefined) stored[TABLE.timeToLive] = { N: String(Math.ceil(expiresAt / SECOND)) };
  if (shelved) {
    stored[shelfIndex.partitionKey] = shelfPartition(shelved.shelf, shelved.shard);
    // The longest id is 768 bytes, which leaves the whole order well inside a sort key's 1,024.
    stored[shelfIndex.sortKey] = { S: shelved.order };
    stored.summary = { S: JSON.stringify(shelved.summary) };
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
  if (stored.format?.N === FORMAT.N) return;
  throw new UnknownFormatError(
    `The item ${keyIn(stored).pk} has format ${stored.format?.N ?? 'none'}, and this version of sqs-antidote reads format ${FORMAT.N}. Upgrade sqs-antidote.`,
  );
}

export function itemIn(stored: StoredItem): Item {
  checkFormat(stored);
  return JSON.parse(textIn(stored, 'data'));
}

export const shelfEntryIn = <S extends Shelf>(stored: StoredItem): ShelfEntry<S> => ({
  order: textIn(stored, shelfIndex.sortKey),
  summary: JSON.parse(textIn(stored, 'summary')),
});
