import { type Arrival, copiedIdOf } from './arrival.ts';
import type { Situation } from './decision.ts';
import { isSameMessage } from './identity.ts';
import type { MessageItem, MessageRecord, QueueSwitch } from './items.ts';
import { LIMITS } from './limits.ts';
import { hasTurn, isAbandoned, isEnded, isHeld } from './line.ts';
import { rollbacksOf } from './queue-switch.ts';
import { isFinished, nextStepAt } from './record.ts';
import { needsNoReceipt, placeInSequence } from './sequence.ts';
import type { Ticket } from './wire.ts';

/** Why a player is looking at a message: it has arrived, its ticket has, or its turn in the line has come. */
export interface Wake {
  readonly id: string;
  readonly conversation: string | undefined;
  readonly arrival?: Arrival | undefined;
  readonly ticket?: Ticket | undefined;
  /** An earlier receipt of the same SQS message may have ended in a crash. */
  readonly redelivered: boolean;
}

export type Step =
  /** Nothing is to be done, or somebody else will be woken to do it. */
  | 'rest'
  /** It cannot be dealt with now, so the SQS message must come back. */
  | 'come-back'
  /** Play it with no write ahead. */
  | 'play'
  | 'claim'
  | 'claim-alone'
  /** Its claim ran out while it ran alone. */
  | 'charge-crash'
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
export function triage(situation: Situation, wake: Wake, queueSwitch: QueueSwitch, now: number): Step {
  const { message, conversation } = situation;
  if (!message) return wake.arrival ? forNewcomer(situation, wake.arrival, wake.redelivered, now) : 'rest';
  if (wake.arrival && isAnother(wake.arrival, message)) return 'set-apart';
  if (message.type === 'receipt' || isFinished(message)) return 'rest';
  if (isAbandoned(message, conversation)) return 'discard';
  if (message.status === 'dead') return wake.arrival ? forResent(message, wake.arrival) : 'rest';
  if (!hasTurn(message, conversation)) return 'rest';
  // A parked message has never run, so its release is as good as a first delivery.
  if (message.status === 'parked') return wake.redelivered || message.suspect ? claimStep(message) : 'play';
  return forWaiting(message, wake, queueSwitch, now);
}

function forNewcomer({ conversation }: Situation, arrival: Arrival, redelivered: boolean, now: number): Step {
  if (arrival.content.type === 'pointer' && arrival.id !== arrival.origin.sqsMessageId) return 'set-apart';
  const place = needsNoReceipt(arrival) ? placeInSequence(conversation?.admitted, arrival.origin) : 'new';
  if (place === 'duplicate') return 'rest';
  if (isEnded(conversation, now)) return 'discard';
  if (arrival.takenId !== undefined) return 'id-conflict';
  if (place === 'out-of-order') return place;
  if (isHeld(conversation)) return 'park';
  return redelivered ? 'claim' : 'play';
}

function forWaiting(record: MessageRecord, { ticket }: Wake, queueSwitch: QueueSwitch, now: number): Step {
  if (record.claim) {
    if (now < record.claim.until) return 'come-back';
    return record.claim.alone ? 'charge-crash' : 'claim-alone';
  }
  if (now < nextStepAt(record)) return ticket && ticket.turn === record.turn ? 'resend-ticket' : 'rest';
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
  return seenBefore || origin.sentAt <= (dead.closedAt ?? 0) ? 'rest' : 'replay';
}
