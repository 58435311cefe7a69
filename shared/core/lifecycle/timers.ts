import { isHeld, joinBacklog, withBacklog } from '../conversation/backlog.ts';
import { wakeBacklog } from '../conversation/release.ts';
import type { Arrival } from '../message/arrival.ts';
import { arrivalOf } from '../message/arrival.ts';
import type { Commit, ItemChanges, MessageState, RecordChange, RuleContext } from '../model/decision.ts';
import { SYSTEM, withEffects } from '../model/decision.ts';
import { InvalidInputError } from '../model/errors.ts';
import type { ConversationItem, MessageRecord } from '../model/items.ts';
import { FRESH } from '../model/items.ts';
import { LIMITS, SQS } from '../model/limits.ts';
import type { Settings } from '../model/settings.ts';
import { DAY, MINUTE, SECOND } from '../model/settings.ts';
import { finish, toReceipt } from '../retry/endings.ts';
import { timerQueue } from '../retry/ladder.ts';
import { admit } from './admission.ts';
import { appendHistory } from './history.ts';
import { isFinished } from './record.ts';
import { withTicket } from './tickets.ts';
import type { Timer } from './work.ts';

/** How long before its time the supervisor gives a long timer its ticket. Until then it costs nothing. */
const LEAD_MS = 5 * MINUTE;

/** Each is some 50 bytes of its conversation's item. A timer beyond these notices the end only when it is due. */
const MAX_TRACKED = 1000;

/** When a wait ends. It throws for one that is not from no time to a year. */
export function dueAtAfter(delay: number | Date, now: number, until: (date: Date) => number): number {
  const waitMs =
    delay instanceof Date ? Math.max(until(delay), 0) : typeof delay === 'number' ? delay * SECOND : Number.NaN;
  if (waitMs >= 0 && waitMs <= LIMITS.longestDelayMs) return Math.ceil(now + waitMs);
  throw new InvalidInputError('A delay must be seconds or a Date, and at most 365 days away.');
}

/** A FIFO application with no retry queue has no queue that can delay a ticket. */
const canDelayTickets = ({ ladder, fifo }: Settings) => timerQueue(ladder, fifo, 'input', 1) !== undefined;

/** When the supervisor must give a timer that has no ticket one. */
export const ticketDueAt = ({ dueAt }: MessageRecord, settings: Settings): number =>
  canDelayTickets(settings) ? dueAt - LEAD_MS : dueAt;

/** Stores a message to wait for its time. It joins its conversation's backlog only then. */
export function scheduleArrival(
  arrival: Arrival,
  dueAt: number,
  context: RuleContext,
  endsWith = arrival.conversation,
): RecordChange {
  const { message, payloads } = admit(arrival, undefined, context);
  const record: MessageRecord = {
    ...message,
    status: 'scheduled',
    conversation: arrival.conversation,
    dueAt,
    timer: { conversation: endsWith },
  };
  const tracked = endsWith === undefined ? record : withEffects(record, { type: 'track-timer', id: endsWith });
  const isSoon = dueAt - context.now <= SQS.maxDelayMs && (canDelayTickets(context.settings) || dueAt <= context.now);
  return { message: isSoon ? withTicket(tracked, context) : tracked, payloads };
}

/** A timer for another queue waits here, and is sent when it is due. `handle` is the sender's conversation. */
export function setTimer(
  { id, to, payload, dueAt }: Timer,
  handle: string | undefined,
  context: RuleContext,
): RecordChange {
  const isOwn = to.queueUrl === undefined;
  const origin = {
    sqsMessageId: id,
    sender: SYSTEM,
    sentAt: context.now,
    group: to.group,
    traceHeader: to.traceHeader,
  };
  const arrival = { ...arrivalOf({ payload, origin, conversation: isOwn ? to.conversation : undefined }), id };
  const scheduled = scheduleArrival(
    arrival,
    dueAt,
    context,
    isOwn || to.conversation === handle ? to.conversation : undefined,
  );
  return isOwn ? scheduled : { ...scheduled, message: { ...scheduled.message, destination: { ...to, id } } };
}

/** A timer that is due takes its place at the back of its conversation, whose release then plays it. */
export function joinWhenDue({ message, conversation }: RecordChange, { now }: RuleContext): RecordChange {
  if (!conversation) return { message };
  const joined = joinBacklog(untracked(conversation, message.id), now);
  return {
    message: { ...message, status: 'parked', position: conversation.backlog.tail, ticketId: undefined },
    conversation: isHeld(conversation) ? joined : withBacklog(joined, { releasing: true }),
  };
}

/** Notes a timer on its conversation. Those that are long past their time are dropped meanwhile. */
export function trackTimer(
  conversation: ConversationItem,
  { id, dueAt }: MessageRecord,
  now: number,
): ItemChanges | undefined {
  const others = (conversation.timers ?? []).filter((timer) => timer.id !== id && timer.dueAt > now - DAY);
  return others.length < MAX_TRACKED
    ? { conversation: { ...conversation, timers: [...others, { id, dueAt }] } }
    : undefined;
}

function untracked(conversation: ConversationItem, id: string): ConversationItem {
  if (!conversation.timers?.some((timer) => timer.id === id)) return conversation;
  const timers = conversation.timers.filter((timer) => timer.id !== id);
  return { ...conversation, timers: timers.length > 0 ? timers : undefined };
}

/** A timer that `tx.cancel` has named, with its items as they were last read. */
export interface Cancellation extends MessageState {
  readonly id: string;
}

/** Adds the cancellation of timers to a commit. One that is running can then no longer commit. */
export function withCancellations(
  commit: Commit,
  cancellations: readonly Cancellation[],
  context: RuleContext,
): Commit {
  const others = [...(commit.others ?? [])];
  const conversations = new Map(commit.conversation && [[commit.conversation.handle, commit.conversation]]);
  const entry = { type: 'discarded', at: context.now, by: SYSTEM, reason: 'A handler has cancelled it.' } as const;

  for (const { id, message, conversation: stored } of cancellations) {
    // One from the client may still be on its way, and finds this receipt when it comes.
    if (!message) others.push({ ...FRESH, type: 'receipt', id, status: 'discarded', history: [entry] });
    if (message?.type !== 'record' || !message.timer || isFinished(message)) continue;

    const conversation = stored && (conversations.get(stored.handle) ?? stored);
    const cancelled = finish({ message: appendHistory(message, entry), conversation }, 'discarded', context);
    others.push(toReceipt(cancelled, 'discarded').message ?? cancelled.message);
    if (cancelled.conversation) conversations.set(cancelled.conversation.handle, cancelled.conversation);
    const tracking = conversations.get(message.timer.conversation ?? '');
    if (tracking) conversations.set(tracking.handle, untracked(tracking, id));
  }

  const own = commit.conversation && conversations.get(commit.conversation.handle);
  const elsewhere = [...conversations.values()].filter((conversation) => conversation !== own);
  return {
    ...commit,
    conversation: own,
    others: [...others, ...elsewhere.map((conversation) => wakeBacklog(conversation, context))],
  };
}
