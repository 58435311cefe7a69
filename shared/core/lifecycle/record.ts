import type { Arrival } from '../message/arrival.ts';
import { componentOf } from '../message/arrival.ts';
import type { MessageState, RuleContext } from '../model/decision.ts';
import { SYSTEM } from '../model/decision.ts';
import type { AboutMessage } from '../model/events.ts';
import type { MessageItem, MessageRecord, VersionedItem } from '../model/items.ts';
import { queueName, type RungOrDead } from '../model/settings.ts';

/** A message's record, unless it has none or only a receipt. */
export const recordIn = ({ message }: MessageState): MessageRecord | undefined =>
  message?.type === 'record' ? message : undefined;

export const isFinished = ({ status }: Pick<MessageItem, 'status'>): boolean =>
  status === 'committed' || status === 'compensated' || status === 'discarded';

/** A record keeps the component that its message had when it arrived, or was last edited. */
export const componentFor = (record: MessageRecord | undefined, arrival: Arrival | undefined): string | undefined =>
  record ? record.component : arrival && componentOf(arrival.content);

/** When a record is to be woken: for its pending hook if it has one, and otherwise for its next attempt. */
export const wakeAt = (record: MessageRecord): number => (record.pendingHook ?? record).dueAt;

export const rungOrDeadOf = (record: MessageRecord): RungOrDead => (record.status === 'dead' ? 'dead' : record.rung);

/** The fields that every event about a message has. */
export function about(record: MessageRecord, { settings }: RuleContext): AboutMessage & { from: string } {
  const { id: messageId, component, conversation, attempts: attempt } = record;
  return { messageId, component, conversation, attempt, from: queueName(settings.application, rungOrDeadOf(record)) };
}

/** Whether an item is a record that a ticket, or else the supervisor, must wake when it is due. */
export const needsWaking = (item: VersionedItem): item is MessageRecord & { status: 'waiting' | 'scheduled' } =>
  item.type === 'record' && (item.status === 'waiting' || item.status === 'scheduled');

/** An end notice and an outgoing message are for no component's code, so no circuit holds them. */
export const hasCircuit = ({ origin, timer, destination }: MessageRecord): boolean =>
  destination === undefined && (origin.sender !== SYSTEM || timer !== undefined);
