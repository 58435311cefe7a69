import { isAbandoned, isEnded, isHead, isHeld } from '../conversation/backlog.ts';
import { checkSequence, needsNoReceipt } from '../conversation/sequence.ts';
import type { Arrival } from '../message/arrival.ts';
import { notBeforeOf } from '../message/arrival.ts';
import { isSameMessage } from '../message/identity.ts';
import type { MessageState } from '../model/decision.ts';
import type { ConversationItem, MessageItem, MessageRecord, QueueSwitch, Ticket } from '../model/items.ts';
import { LIMITS } from '../model/limits.ts';
import type { Settings } from '../model/settings.ts';
import { CIRCUIT_TICKETS } from '../retry/circuit.ts';
import { circuitOf, isOpen } from '../retry/circuit-flags.ts';
import { rollbacksOf } from '../retry/queue-switch.ts';
import { needsClaim } from './claims.ts';
import { componentFor, hasCircuit, isFinished, recordIn, wakeAt } from './record.ts';

/**
 * What made the player work on a message: its own delivery (`arrival`), the delivery of its `ticket`, or, with neither,
 * reaching the head of its conversation's backlog.
 */
export interface Trigger {
  readonly id: string;
  readonly conversation: string | undefined;
  readonly arrival?: Arrival | undefined;
  readonly ticket?: Ticket | undefined;
  /** The ticket has come in its conversation's message group, so SQS gives no other player a message of that. */
  readonly locksGroup?: boolean | undefined;
  /** SQS has delivered this before, so an earlier invocation may have crashed on it. */
  readonly redelivered: boolean;
}

export type Choice =
  /** Delete the SQS message. It is a duplicate or a stale ticket, or something else will wake the record. */
  | 'nothing'
  /** It cannot be dealt with now, so the SQS message must come back. */
  | 'come-back'
  /** Run the handler without storing a claim first. */
  | 'play'
  /** Store a claim, so that a crash can be detected, and then run the handler. */
  | 'claim'
  /** The same, with no other handler running, so that a crash can only be this message's fault. */
  | 'claim-alone'
  /** The process died while this message ran alone, which counts as a failed attempt. */
  | 'count-crash'
  /** Store it, to run after the earlier messages of its conversation. */
  | 'park'
  /** It was sent with a delay, so it is stored to wait for its time. */
  | 'schedule'
  /** A timer is due. Its ticket is sent to its conversation's message group, behind what was sent before. */
  | 'send-to-group'
  /** A timer's ticket has come through that group, and the timer joins its conversation. */
  | 'join'
  /** Its circuit is open, so it waits in the table. */
  | 'pause'
  /** Run it to see whether its circuit can close. A failure is not counted. */
  | 'probe'
  /** Its conversation is being released. SQS keeps it in order meanwhile, which costs less than parking it. */
  | 'wait-for-release'
  /** Its conversation has ended. */
  | 'discard'
  /** The ticket came before the record is due, so it is sent again with the remaining delay. */
  | 'resend-ticket'
  /** A dead message has been sent again. */
  | 'replay'
  /** A different message is stored under its id, or it is a dead-queue pointer with no record. Use SQS's id. */
  | 'use-sqs-id'
  /** It is dead, because a different message has used its id. */
  | 'id-conflict'
  /** It is dead, because SQS delivered it after a later message of its conversation. */
  | 'out-of-order';

export interface TriageContext {
  readonly now: number;
  readonly settings: Settings;
  readonly queueSwitch: QueueSwitch;
  /** No user code is at hand, so whatever would run is paused instead. */
  readonly storeOnly?: boolean | undefined;
}

/** The one place that decides what a player does with a message. */
export function triage(state: MessageState, trigger: Trigger, rules: TriageContext): Choice {
  const choice = choose(state, trigger, rules);
  if (choice !== 'play' && choice !== 'claim' && choice !== 'claim-alone') return choice;

  const record = recordIn(state);
  const component = componentFor(record, trigger.arrival);
  if (record && !hasCircuit(record) && !rules.storeOnly) return choice;
  if (!rules.storeOnly && !isOpen(rules.queueSwitch, circuitOf({ component }))) return choice;
  if (record?.status !== 'paused') return 'pause';
  const isProbe = trigger.ticket?.ticketId === CIRCUIT_TICKETS.probe && choice === 'play' && !rules.storeOnly;
  return isProbe ? 'probe' : 'nothing';
}

function choose(state: MessageState, trigger: Trigger, rules: TriageContext): Choice {
  const { now } = rules;
  const { message, conversation } = state;
  if (!message) return trigger.arrival ? forNewMessage(state, trigger.arrival, trigger.redelivered, now) : 'nothing';
  if (trigger.arrival && isDifferentMessage(trigger.arrival, message)) return 'use-sqs-id';
  if (message.type === 'receipt' || isFinished(message)) return 'nothing';
  if (message.status === 'scheduled' && conversation) return forTimerIn(conversation, message, trigger, now);
  if (isAbandoned(message, conversation)) return 'discard';
  if (message.status === 'dead') return trigger.arrival ? forResent(message, trigger.arrival) : 'nothing';
  if (!isHead(message, conversation)) return 'nothing';
  if (message.status === 'parked') return forParked(message, trigger);
  return message.status === 'paused' ? forPaused(message, trigger) : forWaiting(message, trigger, rules);
}

function forNewMessage({ conversation }: MessageState, arrival: Arrival, redelivered: boolean, now: number): Choice {
  if (arrival.content.type === 'pointer' && arrival.id !== arrival.origin.sqsMessageId) return 'use-sqs-id';
  const sequence = needsNoReceipt(arrival) ? checkSequence(conversation?.admitted, arrival.origin) : 'new';
  if (sequence === 'duplicate') return 'nothing';
  if (conversation?.backlog.releasing) return 'wait-for-release';
  if (isEnded(conversation, now)) return 'discard';
  if (arrival.takenId !== undefined) return 'id-conflict';
  if (sequence === 'out-of-order') return sequence;
  if (notBeforeOf(arrival, now) !== undefined) return 'schedule';
  if (isHeld(conversation)) return 'park';
  return redelivered ? 'claim' : 'play';
}

/** Only the owner of the release runs it. It has never run, so like a first delivery it needs no claim. */
function forParked(record: MessageRecord, { arrival, ticket, redelivered }: Trigger): Choice {
  if (arrival || ticket) return 'nothing';
  return redelivered || record.suspect ? claimFor(record) : 'play';
}

function forTimerIn(
  conversation: ConversationItem,
  timer: MessageRecord,
  { ticket, locksGroup }: Trigger,
  now: number,
): Choice {
  if (ticket === undefined || ticket.ticketId !== timer.ticketId) return 'nothing';
  if (now < timer.dueAt) return 'resend-ticket';
  // A first delivery runs with no claim, so only the group's lock shows that none is running.
  if (!locksGroup) return 'send-to-group';
  if (conversation.backlog.releasing) return 'wait-for-release';
  return isEnded(conversation, now) ? 'discard' : 'join';
}

/** Only its circuit wakes it. */
function forPaused(record: MessageRecord, { ticket, redelivered }: Trigger): Choice {
  if (ticket?.ticketId !== CIRCUIT_TICKETS.probe && ticket?.ticketId !== CIRCUIT_TICKETS.resume) return 'nothing';
  return redelivered || record.suspect || record.pendingHook ? claimFor(record) : 'play';
}

function forWaiting(record: MessageRecord, { arrival, ticket, redelivered }: Trigger, rules: TriageContext): Choice {
  const { now, settings, queueSwitch } = rules;
  if (record.claim) {
    if (now < record.claim.until) return 'come-back';
    return record.claim.alone ? 'count-crash' : 'claim-alone';
  }
  const isCurrent = ticket !== undefined && ticket.ticketId === record.ticketId;
  if (now < wakeAt(record)) return isCurrent ? 'resend-ticket' : 'nothing';
  // This message has disabled the queue since this player read the switch.
  if (rollbacksOf(record, queueSwitch) >= LIMITS.rollbacksBeforeDisabling) return 'come-back';
  if (needsClaim(record) || record.ticketId === undefined) return claimFor(record);

  // Its current ticket may be running it with no claim, so nothing else may.
  if (!isCurrent && (arrival || ticket)) return 'nothing';
  const isPunctual = now < Math.max(record.dueAt, record.updatedAt) + settings.graceMs;
  return isCurrent && !redelivered && isPunctual ? 'play' : 'claim';
}

const claimFor = (record: MessageRecord): Choice => (record.suspect ? 'claim-alone' : 'claim');

const isDifferentMessage = (arrival: Arrival, known: MessageItem): boolean =>
  arrival.id !== arrival.origin.sqsMessageId && !isSameMessage(known, arrival);

function forResent(dead: MessageRecord, { origin }: Arrival): Choice {
  const seenBefore = origin.sqsMessageId === dead.origin.sqsMessageId || origin.sqsMessageId === dead.resentAs;
  return seenBefore || origin.sentAt <= (dead.closedAt ?? 0) ? 'nothing' : 'replay';
}
