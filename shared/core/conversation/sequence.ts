import { crc32 } from 'node:zlib';
import type { Arrival } from '../message/arrival.ts';
import type { Origin } from '../message/message.ts';
import { headerOf } from '../message/wire.ts';
import type { Admitted, ConversationItem } from '../model/items.ts';
import { isEnded } from './backlog.ts';

/** Two of SQS's largest FIFO batches. */
const RECENT_IDS = 20;

const shortDigestOf = (sqsMessageId: string) => crc32(sqsMessageId).toString(36);

/** Whether the conversation's list of recent messages can stand in for this one's receipt, which saves a write. */
export const needsNoReceipt = ({ id, origin, conversation }: Arrival): boolean =>
  conversation !== undefined && origin.sequence !== undefined && id === origin.sqsMessageId;

/**
 * Finds duplicates by sequence number, which rises within a FIFO group. The time is compared too, because a queue that
 * has been replaced may number from the start again.
 */
export function checkSequence(last: Admitted | undefined, origin: Origin): 'new' | 'duplicate' | 'out-of-order' {
  if (!last || origin.sequence === undefined) return 'new';
  if (origin.sqsMessageId === last.sqsMessageId) return 'duplicate';
  if (origin.sentAt > last.sentAt) return 'new';
  const isLower = BigInt(origin.sequence) < BigInt(last.sequence);
  const digest = shortDigestOf(origin.sqsMessageId);
  // With a higher number, it is either new or from before the queue was replaced. Only the second was sent earlier.
  if (!isLower) return origin.sentAt < last.sentAt && last.recent?.includes(digest) ? 'duplicate' : 'new';
  return (last.recent?.includes(digest) ?? true) ? 'duplicate' : 'out-of-order';
}

export const OUT_OF_ORDER = {
  name: 'OutOfOrder',
  message: `SQS delivered it after a later message of its conversation, and it is none of the last ${RECENT_IDS}. It may have committed before those. If it has not, replay it.`,
};

/** Stores the message's sequence number, to find duplicates by, and the application that wants the replies. */
export function noteArrival(conversation: ConversationItem, arrival: Arrival, now: number): ConversationItem {
  const admitted = admittedAfter(conversation.admitted, arrival.origin);
  if (isEnded(conversation, now)) return { ...conversation, admitted };
  return { ...conversation, admitted, ended: undefined, peer: peerOf(conversation, arrival) };
}

function admittedAfter(last: Admitted | undefined, origin: Origin): Admitted | undefined {
  const { sqsMessageId, sequence, sentAt } = origin;
  if (sequence === undefined || checkSequence(last, origin) !== 'new') return last;
  const before = last ? (last.recent ?? [shortDigestOf(last.sqsMessageId)]) : [];
  const recent = [...before.slice(1 - RECENT_IDS), shortDigestOf(sqsMessageId)];
  return { sqsMessageId, sequence, sentAt: Math.max(sentAt, last?.sentAt ?? 0), recent };
}

/** The application on the other side of the conversation: the first one that a message named in `from`. */
export const peerOf = ({ peer }: ConversationItem, { payload }: Arrival): string | undefined =>
  peer ?? headerOf(payload).from;
