import type { Arrival } from './arrival.ts';
import { type Ending, endConversation } from './conversation.ts';
import {
  announce,
  type Case,
  type Decision,
  type Moment,
  type Situation,
  SYSTEM,
  stow,
  withEffects,
} from './decision.ts';
import { finish, toReceipt } from './endings.ts';
import type { FailureKind } from './events.ts';
import {
  type ConversationItem,
  type Destination,
  type Effect,
  FRESH,
  type MessageItem,
  type Receipt,
} from './items.ts';
import { LIMITS } from './limits.ts';
import type { Payload } from './message.ts';
import { headline } from './reason.ts';
import { about, claimOf, remember } from './record.ts';
import { needsNoReceipt, takeIn } from './sequence.ts';
import type { Write } from './writes.ts';

export interface Outgoing {
  readonly id: string;
  readonly to: Destination;
  readonly payload: Payload;
}

/** All that one playback staged. */
export interface Work {
  readonly writes: readonly Write[];
  readonly sends: readonly Outgoing[];
  /** The conversation's new state, if the playback looked at it. */
  readonly state?: { readonly value: unknown } | undefined;
  readonly ending?: Ending | undefined;
  /** The conversation's other side, which the message may have named or the playback begun. */
  readonly peer?: string | undefined;
  /** The message's real id, when it goes by another. That id gets a receipt too. */
  readonly alias?: { readonly id: string; readonly fingerprint: string } | undefined;
}

export const NO_WORK: Work = { writes: [], sends: [] };

const receiptFor = (id: string, fingerprint: string | undefined, conversation?: string): Receipt => ({
  type: 'receipt',
  id,
  status: 'committed',
  fingerprint,
  conversation,
  ...FRESH,
});

/** Commits a message on its first delivery, so that it never needs a record. */
export function commitArrival(
  arrival: Arrival,
  conversation: ConversationItem | undefined,
  work: Work,
  moment: Moment,
): Decision {
  // SQS gives no other message the same id, so there is nothing to compare.
  const fingerprint = arrival.id === arrival.origin.sqsMessageId ? undefined : arrival.fingerprint();
  const message = needsNoReceipt(arrival) ? undefined : receiptFor(arrival.id, fingerprint, conversation?.handle);
  const base = { message, conversation: conversation && takeIn(conversation, arrival, moment.now) };
  return { firstDelivery: true, ...withWork(base, arrival.id, work, moment) };
}

export function commitRecord(current: Case, work: Work, moment: Moment): Decision {
  const { id, rung, original } = current.message;
  const message = remember(current.message, { type: 'committed', at: moment.now, queue: rung });
  const finished = finish({ ...current, message }, 'committed', moment);
  // An edited message keeps its record for the retention period, because the record keeps the original.
  return withWork(original ? finished : toReceipt(finished, 'committed'), id, work, moment);
}

export function compensate(current: Case, kind: FailureKind, work: Work, moment: Moment): Decision {
  const { id, rung, error } = current.message;
  const message = announce(
    remember(current.message, { type: 'compensated', at: moment.now, queue: rung }),
    'Message Compensated',
    { ...about(current.message, moment), kind, error: error && headline(error) },
    moment,
  );
  return withWork(finish({ ...current, message }, 'compensated', moment), id, work, moment);
}

function withWork(base: Situation, messageId: string, work: Work, moment: Moment): Decision {
  const { sends, stowed } = asEffects(work.sends, moment);
  const others: MessageItem[] = work.alias === undefined ? [] : [receiptFor(work.alias.id, work.alias.fingerprint)];
  const decision = { message: base.message, writes: work.writes, stowed, others };
  if (!base.conversation) return { ...decision, message: base.message && withEffects(base.message, ...sends) };

  // Sends wait in the conversation's outbox, which is emptied before its next message plays. That keeps their order.
  const { state, revision, peer = work.peer } = base.conversation;
  const next = { ...base.conversation, peer, state: work.state ? work.state.value : state, revision: revision + 1 };
  const conversation = withEffects(next, ...sends);
  if (!work.ending) return { conversation, ...decision };

  const ended = endConversation(conversation, { ...work.ending, by: SYSTEM, messageId }, moment);
  return {
    ...decision,
    conversation: ended.conversation,
    others: [...others, ...(ended.others ?? [])],
    stowed: [...stowed, ...(ended.stowed ?? [])],
  };
}

/** Small messages ride in the outbox itself until they would fill it. The rest go to S3. */
function asEffects(outgoing: readonly Outgoing[], { token }: Moment) {
  const stowed = [];
  const sends: Effect[] = [];
  let room: number = LIMITS.inlinePayloadBytes;
  for (const [index, { id, to, payload }] of outgoing.entries()) {
    room -= Buffer.byteLength(JSON.stringify(payload));
    const ref = room < 0 ? { ...stow(payload, `${token}-send-${index}`).ref, large: true } : undefined;
    if (ref) stowed.push({ ref, payload });
    sends.push({ type: 'send', id, to, payload: ref ?? payload });
  }
  return { sends, stowed };
}

/**
 * Whether what was played in one situation may be concluded in another. It may not once its claim is gone,
 * somebody else has dealt with the message, or its conversation has moved on or ended.
 */
export function stillStands(played: Situation, now: Situation): boolean {
  if (played.conversation?.revision !== now.conversation?.revision) return false;
  if (!played.message) return !now.message && played.conversation?.line.tail === now.conversation?.line.tail;
  const claim = claimOf(played.message);
  return claim ? claim.token === claimOf(now.message)?.token : played.message.version === now.message?.version;
}
