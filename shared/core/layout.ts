import { crc32 } from 'node:zlib';
import type { DeathKind } from './events.ts';
import type { ConversationItem, Item, MessageRecord, VersionedItem } from './items.ts';
import { SQS } from './limits.ts';
import { brief, type Reason } from './reason.ts';
import { lastOrderOf, nextStepAt } from './record.ts';
import { DAY, HOUR, type Rung, type Settings } from './settings.ts';

export interface Key {
  readonly pk: string;
  readonly sk: string;
}

/** A partition serves 3,000 reads a second, so 32 copies of the switch serve 96,000 batches. */
export const SWITCH_COPIES = 32;

const padded = (number: number | string, width = 15) => String(number).padStart(width, '0');

export const keys = {
  message: (id: string): Key => ({ pk: `message#${id}`, sk: '#' }),
  payload: (key: string): Key => ({ pk: `payload#${key}`, sk: '#' }),
  conversation: (handle: string): Key => ({ pk: `conversation#${handle}`, sk: '#' }),
  slot: (handle: string, position: number): Key => ({ pk: `conversation#${handle}`, sk: `slot#${padded(position)}` }),
  switch: (copy: number): Key => ({ pk: `switch#${copy}`, sk: '#' }),
  mappings: (): Key => ({ pk: 'mappings', sk: '#' }),
  sweep: (): Key => ({ pk: 'sweep', sk: '#' }),
  player: (): Key => ({ pk: 'player', sk: '#' }),
  shards: (): Key => ({ pk: 'shards', sk: '#' }),
};

export function keyOf(item: Item): Key {
  switch (item.type) {
    case 'receipt':
    case 'record':
      return keys.message(item.id);
    case 'payload':
      return keys.payload(item.key);
    case 'conversation':
      return keys.conversation(item.handle);
    case 'slot':
      return keys.slot(item.handle, item.position);
    case 'switch':
      return keys.switch(item.copy);
    case 'mappings':
      return keys.mappings();
    case 'sweep':
      return keys.sweep();
    case 'player':
      return keys.player();
    case 'shards':
      return keys.shards();
  }
}

/** A key as one string, for maps and sets. */
export const addressOf = ({ pk, sk }: Key): string => (sk === '#' ? pk : `${sk} ${pk}`);

/** What the shelf index knows about a record: enough to list, filter and group without reading it. */
export interface MessageSummary {
  readonly id: string;
  readonly status: MessageRecord['status'];
  readonly rung: Rung;
  readonly attempts: number;
  readonly sentAt: number;
  /** When it last failed, moved or ended. */
  readonly lastAt: number;
  readonly dueAt?: number | undefined;
  /** While it is waiting: since its first failure, or since an operator last moved it. */
  readonly waitingSince?: number | undefined;
  readonly component?: string | undefined;
  readonly conversation?: string | undefined;
  readonly kind?: DeathKind | undefined;
  readonly error?: Reason | undefined;
}

export interface ConversationSummary {
  readonly handle: string;
  readonly since: number;
  /** Its unfinished messages, the one that holds it included. */
  readonly length: number;
}

/** The lists that an operator can ask for, and what each one holds. */
export interface Shelves {
  waiting: MessageSummary;
  parked: MessageSummary;
  dead: MessageSummary;
  discarded: MessageSummary;
  compensated: MessageSummary;
  held: ConversationSummary;
  ended: ConversationSummary;
}

export type Shelf = keyof Shelves;

export interface ShelfEntry<S extends Shelf = Shelf> {
  /** Sorts messages by when they were sent, and conversations by when they were held or ended. */
  readonly order: string;
  readonly summary: Shelves[S];
}

/** An item with all that the table needs to know about it. */
export interface Row {
  readonly key: Key;
  readonly version: string | undefined;
  /** The item as JSON. */
  readonly data: string;
  readonly expiresAt?: number | undefined;
  readonly shelved?: (ShelfEntry & { readonly shelf: Shelf; readonly shard: number }) | undefined;
  readonly due?: { readonly at: number; readonly shard: number } | undefined;
}

export function rowOf(item: Item, settings: Settings): Row {
  const key = keyOf(item);
  const data = JSON.stringify(item);
  if (!('version' in item)) return { key, version: undefined, data };

  const shard = () => crc32(key.pk) % settings.indexShards;
  const entry = shelfEntryOf(item);
  const dueAt = supervisorDueAt(item, settings);
  return {
    key,
    version: item.version,
    data,
    expiresAt: expiryOf(item, settings),
    shelved: entry && { ...entry, shard: shard() },
    due: dueAt === undefined ? undefined : { at: dueAt, shard: shard() },
  };
}

/** An item stays in the shard that it was written to, so reads cover the highest count that there has been. */
export const shardsToRead = (stored: Item | undefined, { indexShards }: Settings): number =>
  Math.max(indexShards, stored?.type === 'shards' ? stored.count : 0);

/** The start of the `order` of everything at `time`. */
export const orderAt = (time: number): string => padded(Math.max(Math.floor(time), 0));

export function summaryOf(record: MessageRecord): MessageSummary {
  const { id, status, rung, attempts, component, conversation, origin } = record;
  return {
    id,
    status,
    rung,
    attempts,
    sentAt: origin.sentAt,
    lastAt: record.history.at(-1)?.at ?? origin.sentAt,
    dueAt: status === 'waiting' ? record.dueAt : undefined,
    waitingSince:
      status === 'waiting' ? (lastOrderOf(record)?.at ?? record.history[0]?.at ?? record.updatedAt) : undefined,
    component,
    conversation,
    kind: record.deathKind,
    error: record.error && brief(record.error),
  };
}

function shelfEntryOf(item: VersionedItem): (ShelfEntry & { shelf: Shelf }) | undefined {
  if (item.type === 'conversation') {
    const since = item.heldSince ?? item.ended?.at;
    if (since === undefined) return undefined;
    const summary = { handle: item.handle, since, length: item.line.length };
    return {
      shelf: item.heldSince === undefined ? 'ended' : 'held',
      order: `${orderAt(since)} ${item.handle}`,
      summary,
    };
  }
  if (item.type !== 'record' || item.status === 'committed') return undefined;
  const order = `${orderAt(item.origin.sentAt)} ${padded(item.origin.sequence ?? '', 20)} ${item.id}`;
  return { shelf: item.status, order, summary: summaryOf(item) };
}

/** When the supervisor should look at an item, if nobody has changed it by then. */
export function supervisorDueAt(item: VersionedItem, settings: Settings): number | undefined {
  const patience = Math.min(settings.graceMs * 2 ** (item.nudges ?? 0), HOUR);
  if (item.outbox.length > 0 || (item.type === 'conversation' && item.line.releasing)) return item.updatedAt + patience;
  if (item.type !== 'record' || item.status === 'parked' || item.status === 'dead') return undefined;
  if (item.status !== 'waiting') return (item.closedAt ?? item.updatedAt) + settings.retentionMs;
  return Math.max(item.updatedAt, nextStepAt(item), item.claim?.until ?? 0) + patience;
}

/** When DynamoDB may delete an item: never while it has work or state, or while SQS could still redeliver. */
function expiryOf(item: VersionedItem, { retentionMs }: Settings): number | undefined {
  const forgettable = item.type === 'receipt' || (item.type === 'conversation' && isBlank(item));
  if (!forgettable || item.outbox.length > 0) return undefined;
  return item.updatedAt + Math.max(retentionMs, SQS.maxRetentionMs) + DAY;
}

const isBlank = ({ state, peer, line, hasSidings }: ConversationItem) =>
  state === undefined && peer === undefined && line.length === 0 && !hasSidings;
