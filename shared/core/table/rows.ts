import { crc32 } from 'node:zlib';
import type { Item } from '../model/items.ts';
import type { Settings } from '../model/settings.ts';
import { supervisorDueAt } from './due-index.ts';
import { expiryOf } from './expiry.ts';
import { encodeItem, formatOf } from './format.ts';
import type { Key } from './keys.ts';
import { keyOf } from './keys.ts';
import type { IndexedStatus, StatusEntry } from './status-index.ts';
import { statusEntryOf } from './status-index.ts';

/** An item with all that the table needs to know about it. */
export interface Row {
  readonly key: Key;
  readonly version: string | undefined;
  /** The item in its stored format. */
  readonly data: string;
  readonly format: number;
  /** Whether it is worth compressing when it is large. A conversation's state is left alone, since every message rewrites it. */
  readonly compressible: boolean;
  readonly expiresAt?: number | undefined;
  readonly indexed?: (StatusEntry & { readonly status: IndexedStatus; readonly shard: number }) | undefined;
  readonly due?: { readonly at: number; readonly shard: number } | undefined;
}

export function rowOf(item: Item, settings: Settings): Row {
  const key = keyOf(item);
  const data = encodeItem(item);
  const format = formatOf(item);
  const compressible = item.type === 'record' || item.type === 'receipt' || item.type === 'payload';
  if (!('version' in item)) return { key, version: undefined, data, format, compressible };

  const shard = () => crc32(key.pk) % settings.indexShards;
  const entry = statusEntryOf(item);
  const dueAt = supervisorDueAt(item, settings);
  return {
    key,
    version: item.version,
    data,
    format,
    compressible,
    expiresAt: expiryOf(item, settings),
    indexed: entry && { ...entry, shard: shard() },
    due: dueAt === undefined ? undefined : { at: dueAt, shard: shard() },
  };
}

/** An item stays in the shard that it was written to, so reads cover the highest count that there has been. */
export const shardsToRead = (stored: Item | undefined, { indexShards }: Settings): number =>
  Math.max(indexShards, stored?.type === 'shards' ? stored.count : 0);
