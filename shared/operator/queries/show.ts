import { isMessageId, type Payload } from '../../core/message/message.ts';
import type { DeathKind } from '../../core/model/events.ts';
import type { HistoryEntry, MessageItem, MessageRecord, OnceStep, PayloadRef } from '../../core/model/items.ts';
import type { Reason } from '../../core/model/reason.ts';
import { keys } from '../../core/table/keys.ts';
import { summaryOf } from '../../core/table/status-index.ts';
import type { Engine } from '../../engine/engine.ts';
import { loadError } from '../../engine/last-error.ts';
import { UnitOfWork } from '../../engine/unit-of-work.ts';
import { revisionOf } from '../commands/seen.ts';
import { UnknownMessageError } from '../errors.ts';
import { queueNameOf } from '../rules/filter.ts';

/** Where a message goes that a handler sent or published, and that has not left yet. */
export interface MessageDestination {
  readonly type: 'queue' | 'bus' | 'topic';
  /** The queue's URL, the bus or the topic. It is missing for the application's own queue. */
  readonly to?: string | undefined;
  /** The message whose handler sent it. It is stored only in an application that has an exception class. */
  readonly senderId?: string | undefined;
}

export function destinationOf({ destination }: MessageRecord): MessageDestination | undefined {
  if (!destination) return undefined;
  const { service, queueUrl, senderId } = destination;
  return { type: service === 'events' ? 'bus' : service === 'sns' ? 'topic' : 'queue', to: queueUrl, senderId };
}

/** All that is known of one message. A committed or erased one has only its status and history. */
export interface MessageDetail extends Partial<Payload> {
  readonly id: string;
  readonly status: MessageItem['status'];
  readonly conversation?: string | undefined;
  readonly history: readonly HistoryEntry[];
  /** The name of the queue that it is on. A paused, parked or finished message is on none. */
  readonly queue?: string | undefined;
  readonly component?: string | undefined;
  readonly attempts?: number;
  /** When its next attempt is due, or its delay ends. Times are milliseconds since 1970. */
  readonly dueAt?: number | undefined;
  readonly sender?: string;
  readonly sentAt?: number;
  readonly kind?: DeathKind | undefined;
  readonly error?: Reason | undefined;
  readonly hookError?: Reason | undefined;
  /** Its calls of `tx.once`, in the order in which they started. */
  readonly steps?: readonly OnceStep[] | undefined;
  /** Set if playing it sends it there. The body of a publication is its entry, as JSON. */
  readonly destination?: MessageDestination | undefined;
  /** What arrived, if it has been edited since. */
  readonly original?: Payload | undefined;
  /** Pass it to a command or an edit, which then applies only if the message has not changed since this read. */
  readonly revision: string;
}

/** Reads a message, and changes nothing. */
export async function showMessage(engine: Engine, id: string): Promise<MessageDetail> {
  if (!isMessageId(id)) throw new UnknownMessageError(id);
  const unit = new UnitOfWork(engine);
  const { message } = await unit.loadState({ id });
  if (!message) throw new UnknownMessageError(id);
  const { status, conversation, history = [] } = message;
  const revision = revisionOf(message);
  if (message.type === 'receipt') return { id, status, conversation, revision, history };

  const read = (ref: PayloadRef | undefined) => ref && unit.payload(keys.message(id), ref);
  const [payload, original, error] = await Promise.all([
    read(message.payload),
    read(message.original),
    loadError(unit, message),
  ]);
  if (!payload || (message.original && !original)) return showMessage(engine, id);
  const summary = summaryOf(message);
  return {
    id,
    status,
    conversation,
    queue: queueNameOf(engine.ports.settings.application, summary),
    component: message.component,
    attempts: message.attempts,
    dueAt: summary.dueAt,
    sender: message.origin.sender,
    sentAt: message.origin.sentAt,
    kind: message.deathKind,
    error,
    hookError: message.hookError,
    steps: message.steps,
    destination: destinationOf(message),
    ...payload,
    original,
    revision,
    history,
  };
}
