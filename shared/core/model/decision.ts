import { digestOf, type Payload, sizeOf } from '../message/message.ts';
import type { Key } from '../table/keys.ts';
import type { StagedWrite } from '../table/writes.ts';
import type { Announcement, DetailType, EventFields } from './events.ts';
import type { ConversationItem, Effect, MessageItem, MessageRecord, PayloadRef, VersionedItem } from './items.ts';
import { LIMITS } from './limits.ts';
import type { Settings } from './settings.ts';

/** All that a rule may know besides the items, so that no rule needs I/O, a clock or a random generator. */
export interface RuleContext {
  readonly settings: Settings;
  readonly now: number;
  readonly random: number;
  /** Unique to this decision. It becomes the version of each item that the decision writes. */
  readonly token: string;
}

/** One message's items. A conversation that is not stored yet is a blank item here, and not `undefined`. */
export interface MessageState {
  readonly message?: MessageItem | undefined;
  readonly conversation?: ConversationItem | undefined;
}

export interface NewPayload {
  readonly ref: PayloadRef;
  readonly payload: Payload;
  /** Another decision may store the same payload under the same key, so one that fails must not delete it. */
  readonly reusable?: boolean;
}

/**
 * Items as they should become, all together or not at all. Each still has the version that it was read with.
 * One that is passed on untouched is not written, but must still have that version.
 */
export interface ItemChanges extends MessageState {
  readonly kind?: undefined;
  readonly others?: readonly VersionedItem[] | undefined;
  /** Payloads that the items newly refer to. */
  readonly payloads?: readonly NewPayload[] | undefined;
  /** Of the error that is being stored, for the log. */
  readonly stack?: string | undefined;
  /** On the user's tables. */
  readonly writes?: readonly StagedWrite[] | undefined;
}

/** Changes about a message that has a record. Most rules take one and return the next. */
export interface RecordChange extends ItemChanges {
  readonly message: MessageRecord;
}

/** A message commits or is compensated, together with what its handler staged. */
export interface Commit extends Omit<ItemChanges, 'kind'> {
  /** A `first-commit` is of a message that never had a record. */
  readonly kind: 'first-commit' | 'commit' | 'compensation';
}

/** A change that is no progress, such as clearing part of an outbox. It does not reset the supervisor's back-off. */
export interface Housekeeping {
  readonly kind: 'housekeeping';
  readonly item: VersionedItem;
}

/** A backlog's head moves over positions that must have no entry. */
export interface GapSkip {
  readonly kind: 'gap-skip';
  readonly conversation: ConversationItem;
  readonly gap: readonly Key[];
}

/** What a rule wants stored, in one transaction. */
export type Decision = ItemChanges | Commit | Housekeeping | GapSkip;

/** The decision to store one item. */
export const save = (item: VersionedItem): ItemChanges => ({ others: [item] });

/** The name in `by` and `sender` when sqs-antidote itself acts, and not an operator. */
export const SYSTEM = 'sqs-antidote';

export function storePayload(payload: Payload, key: string): NewPayload {
  const large = sizeOf(payload) > LIMITS.inlinePayloadBytes;
  return { payload, ref: { key, large, digest: digestOf(payload.body) } };
}

export function withEffects<T extends VersionedItem>(item: T, ...effects: Effect[]): T {
  return effects.length === 0 ? item : { ...item, outbox: [...item.outbox, ...effects] };
}

/** Adds an event to an item's outbox. Its id is stored with it, and so is the same each time that it is sent. */
export function announce<T extends VersionedItem, Type extends DetailType>(
  item: T,
  type: Type,
  fields: EventFields[Type],
  { token, settings }: RuleContext,
): T {
  const eventId = `${token}-${item.type}-${item.outbox.length}`;
  const detail = { formatVersion: 1, eventId, application: settings.application, ...fields };
  return withEffects(item, { type: 'event', event: { 'detail-type': type, detail } as Announcement });
}
