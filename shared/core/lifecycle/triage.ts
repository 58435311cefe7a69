import { isAbandoned, isEnded, isHead, isHeld } from '../conversation/backlog.ts';
import { checkSequence, needsNoReceipt } from '../conversation/sequence.ts';
import type { Arrival } from '../message/arrival.ts';
import { isSameMessage } from '../message/identity.ts';
import type { MessageState } from '../model/decision.ts';
import type { MessageItem, MessageRecord, QueueSwitch, Ticket } from '../model/items.ts';
import { LIMITS } from '../model/limits.ts';
import { rollbacksOf } from '../retry/queue-switch.ts';
import { isFinished, nextStepAt } from './record.ts';

/**
 * What made the player work on a message: its own delivery (`arrival`), the delivery of its `ticket`, or, with neither,
 * reaching the head of its conversation's backlog.
 */
export interface Trigger {
  readonly id: string;
  readonly conversation: string | undefined;
  readonly arrival?: Arrival | undefined;
  readonly ticket?: Ticket | undefined;
  /** SQS has delivered this before, so an earlier invocation may have crashed on it. */
  readonly redelivered: boolean;
}

export type Step =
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

/** The one place that decides what a player does with a message. */
export function triage(state: MessageState, trigger: Trigger, queueSwitch: QueueSwitch, now: number): Step {
  const { message, conversation } = state;
  if (!message) return trigger.arrival ? forNewMessage(state, trigger.arrival, trigger.redelivered, now) : 'nothing';
  if (trigger.arrival && isDifferentMessage(trigger.arrival, message)) return 'use-sqs-id';
  if (message.type === 'receipt' || isFinished(message)) return 'nothing';
  if (isAbandoned(message, conversation)) return 'discard';
  if (message.status === 'dead') return trigger.arrival ? forResent(message, trigger.arrival) : 'nothing';
  if (!isHead(message, conversation)) return 'nothing';
  if (message.status === 'parked') return forParked(message, trigger);
  return forWaiting(message, trigger, queueSwitch, now);
}

function forNewMessage({ conversation }: MessageState, arrival: Arrival, redelivered: boolean, now: number): Step {
  if (arrival.content.type === 'pointer' && arrival.id !== arrival.origin.sqsMessageId) return 'use-sqs-id';
  const sequence = needsNoReceipt(arrival) ? checkSequence(conversation?.admitted, arrival.origin) : 'new';
  if (sequence === 'duplicate') return 'nothing';
  if (conversation?.backlog.releasing) return 'wait-for-release';
  if (isEnded(conversation, now)) return 'discard';
  if (arrival.takenId !== undefined) return 'id-conflict';
  if (sequence === 'out-of-order') return sequence;
  if (isHeld(conversation)) return 'park';
  return redelivered ? 'claim' : 'play';
}

/** Only the owner of the release runs it. It has never run, so like a first delivery it needs no claim. */
function forParked(record: MessageRecord, { arrival, ticket, redelivered }: Trigger): Step {
  if (arrival || ticket) return 'nothing';
  return redelivered || record.suspect ? claimStep(record) : 'play';
}

function forWaiting(record: MessageRecord, { ticket }: Trigger, queueSwitch: QueueSwitch, now: number): Step {
  if (record.claim) {
    if (now < record.claim.until) return 'come-back';
    return record.claim.alone ? 'count-crash' : 'claim-alone';
  }
  if (now < nextStepAt(record)) return ticket && ticket.ticketId === record.ticketId ? 'resend-ticket' : 'nothing';
  // This message has disabled the queue since this player read the switch.
  if (rollbacksOf(record, queueSwitch) >= LIMITS.rollbacksBeforeDisabling) return 'come-back';
  return claimStep(record);
}

const claimStep = (record: MessageRecord): Step => (record.suspect ? 'claim-alone' : 'claim');

const isDifferentMessage = (arrival: Arrival, known: MessageItem): boolean =>
  arrival.id !== arrival.origin.sqsMessageId && !isSameMessage(known, arrival);

function forResent(dead: MessageRecord, { origin }: Arrival): Step {
  const seenBefore = origin.sqsMessageId === dead.origin.sqsMessageId || origin.sqsMessageId === dead.resentAs;
  return seenBefore || origin.sentAt <= (dead.closedAt ?? 0) ? 'nothing' : 'replay';
}
