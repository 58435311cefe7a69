import { isAbandoned, isEnded, isHead, isHeld } from '../conversation/backlog.ts';
import { needsNoReceipt, placeInSequence } from '../conversation/sequence.ts';
import { type Arrival, copiedIdOf } from '../message/arrival.ts';
import { isSameMessage } from '../message/identity.ts';
import type { MessageState } from '../model/decision.ts';
import type { MessageItem, MessageRecord, QueueSwitch, Ticket } from '../model/items.ts';
import { LIMITS } from '../model/limits.ts';
import { rollbacksOf } from '../retry/queue-switch.ts';
import { isFinished, nextStepAt } from './record.ts';

/** Why a player is looking at a message: it has arrived, its ticket has, or its turn in the line has come. */
export interface Trigger {
  readonly id: string;
  readonly conversation: string | undefined;
  readonly arrival?: Arrival | undefined;
  readonly ticket?: Ticket | undefined;
  /** An earlier receipt of the same SQS message may have ended in a crash. */
  readonly redelivered: boolean;
}

export type Step =
  /** Nothing is to be done, or somebody else will be woken to do it. */
  | 'nothing'
  /** It cannot be dealt with now, so the SQS message must come back. */
  | 'come-back'
  /** Play it with no write ahead. */
  | 'play'
  | 'claim'
  | 'claim-alone'
  /** Its claim ran out while it ran alone. */
  | 'count-crash'
  | 'park'
  | 'discard'
  /** The ticket is early, and goes round again. */
  | 'resend-ticket'
  /** A dead message has been sent again. */
  | 'replay'
  /** Its id is not its own, so it goes by SQS's. */
  | 'set-apart'
  | 'id-conflict'
  | 'out-of-order';

/** The one place that decides what a player does with a message. */
export function triage(state: MessageState, trigger: Trigger, queueSwitch: QueueSwitch, now: number): Step {
  const { message, conversation } = state;
  if (!message) return trigger.arrival ? forNewcomer(state, trigger.arrival, trigger.redelivered, now) : 'nothing';
  if (trigger.arrival && isAnother(trigger.arrival, message)) return 'set-apart';
  if (message.type === 'receipt' || isFinished(message)) return 'nothing';
  if (isAbandoned(message, conversation)) return 'discard';
  if (message.status === 'dead') return trigger.arrival ? forResent(message, trigger.arrival) : 'nothing';
  if (!isHead(message, conversation)) return 'nothing';
  // A parked message has never run, so its release is as good as a first delivery.
  if (message.status === 'parked') return trigger.redelivered || message.suspect ? claimStep(message) : 'play';
  return forWaiting(message, trigger, queueSwitch, now);
}

function forNewcomer({ conversation }: MessageState, arrival: Arrival, redelivered: boolean, now: number): Step {
  if (arrival.content.type === 'pointer' && arrival.id !== arrival.origin.sqsMessageId) return 'set-apart';
  const queue = needsNoReceipt(arrival) ? placeInSequence(conversation?.admitted, arrival.origin) : 'new';
  if (queue === 'duplicate') return 'nothing';
  if (isEnded(conversation, now)) return 'discard';
  if (arrival.takenId !== undefined) return 'id-conflict';
  if (queue === 'out-of-order') return queue;
  if (isHeld(conversation)) return 'park';
  return redelivered ? 'claim' : 'play';
}

function forWaiting(record: MessageRecord, { ticket }: Trigger, queueSwitch: QueueSwitch, now: number): Step {
  if (record.claim) {
    if (now < record.claim.until) return 'come-back';
    return record.claim.alone ? 'count-crash' : 'claim-alone';
  }
  if (now < nextStepAt(record)) return ticket && ticket.ticketId === record.ticketId ? 'resend-ticket' : 'nothing';
  // This message turned the queue off, after this player last looked at the switch.
  if (rollbacksOf(record, queueSwitch) >= LIMITS.rollbacksBeforeDisabling) return 'come-back';
  return claimStep(record);
}

const claimStep = (record: MessageRecord): Step => (record.suspect ? 'claim-alone' : 'claim');

function isAnother(arrival: Arrival, known: MessageItem): boolean {
  if (arrival.id === arrival.origin.sqsMessageId) return false;
  // A dead-queue copy may be of an edited body, whose digest a receipt no longer has.
  if (known.type === 'receipt' && copiedIdOf(arrival) !== undefined) return false;
  return !isSameMessage(known, arrival);
}

function forResent(dead: MessageRecord, { origin }: Arrival): Step {
  const seenBefore = origin.sqsMessageId === dead.origin.sqsMessageId || origin.sqsMessageId === dead.resentAs;
  return seenBefore || origin.sentAt <= (dead.closedAt ?? 0) ? 'nothing' : 'replay';
}
