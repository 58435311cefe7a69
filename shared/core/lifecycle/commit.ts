import { endConversation } from '../conversation/ending.ts';
import { needsNoReceipt, noteArrival } from '../conversation/sequence.ts';
import type { Arrival } from '../message/arrival.ts';
import type { Commit, ItemChanges } from '../model/decision.ts';
import {
  announce,
  type MessageState,
  type RecordChange,
  type RuleContext,
  SYSTEM,
  storePayload,
  withEffects,
} from '../model/decision.ts';
import type { CompensationKind } from '../model/events.ts';
import { type ConversationItem, type Effect, FRESH, type MessageItem, type Receipt } from '../model/items.ts';
import { LIMITS } from '../model/limits.ts';
import { headline } from '../model/reason.ts';
import { finish, toReceipt } from '../retry/endings.ts';
import { appendHistory } from './history.ts';
import { about } from './record.ts';
import { setTimer } from './timers.ts';
import type { Outgoing, Work } from './work.ts';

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
  context: RuleContext,
): Commit {
  // An id that SQS made is unique, so no fingerprint is needed to tell two messages apart.
  const fingerprint = arrival.id === arrival.origin.sqsMessageId ? undefined : arrival.fingerprint();
  const message = needsNoReceipt(arrival) ? undefined : receiptFor(arrival.id, fingerprint, conversation?.handle);
  const base = { message, conversation: conversation && noteArrival(conversation, arrival, context.now) };
  return withWork('first-commit', base, arrival.id, work, context);
}

export function commitRecord(current: RecordChange, work: Work, context: RuleContext): Commit {
  const { id, rung, original } = current.message;
  const message = appendHistory(current.message, { type: 'committed', at: context.now, queue: rung });
  const finished = finish({ ...current, message }, 'committed', context);
  // An edited message keeps its record for the retention period, because the record keeps the original.
  return withWork('commit', original ? finished : toReceipt(finished, 'committed'), id, work, context);
}

export function compensate(current: RecordChange, kind: CompensationKind, work: Work, context: RuleContext): Commit {
  const { id, rung, error } = current.message;
  const message = announce(
    appendHistory(current.message, { type: 'compensated', at: context.now, queue: rung }),
    'Message Compensated',
    { ...about(current.message, context), kind, error: error && headline(error) },
    context,
  );
  return withWork('compensation', finish({ ...current, message }, 'compensated', context), id, work, context);
}

function withWork(
  kind: Commit['kind'],
  base: ItemChanges,
  messageId: string,
  work: Work,
  context: RuleContext,
): Commit {
  const { sends, payloads: sent } = asEffects(work.sends, context);
  const timers = work.timers?.map((timer) => setTimer(timer, base.conversation?.handle, context)) ?? [];
  const payloads = [...(base.payloads ?? []), ...sent, ...timers.flatMap((timer) => timer.payloads ?? [])];
  const others: MessageItem[] = timers.map(({ message }) => message);
  if (work.alias) others.push(receiptFor(work.alias.id, work.alias.fingerprint));
  const decision = { kind, message: base.message, conversation: undefined, writes: work.writes, payloads, others };
  if (!base.conversation) return { ...decision, message: base.message && withEffects(base.message, ...sends) };

  // Sends wait in the conversation's outbox, which is emptied before its next message plays. That keeps their order.
  const { state, revision, peer = work.peer } = base.conversation;
  const next = { ...base.conversation, peer, state: work.state ? work.state.value : state, revision: revision + 1 };
  const conversation = withEffects(next, ...sends);
  if (!work.ending) return { ...decision, conversation };

  const ended = endConversation(conversation, { ...work.ending, by: SYSTEM, messageId }, context);
  return {
    ...decision,
    conversation: ended.conversation,
    others: [...others, ...(ended.others ?? [])],
    payloads: [...payloads, ...(ended.payloads ?? [])],
  };
}

/** Outgoing messages are stored in the outbox itself, up to 32 KiB in all. The rest go to S3. */
function asEffects(outgoing: readonly Outgoing[], { token }: RuleContext) {
  const payloads = [];
  const sends: Effect[] = [];
  let room: number = LIMITS.inlinePayloadBytes;
  for (const [index, { id, to, payload }] of outgoing.entries()) {
    room -= Buffer.byteLength(JSON.stringify(payload));
    const ref = room < 0 ? { ...storePayload(payload, `${token}-send-${index}`).ref, large: true } : undefined;
    if (ref) payloads.push({ ref, payload });
    sends.push({ type: 'send', id, to, payload: ref ?? payload });
  }
  return { sends, payloads };
}

/**
 * Whether the outcome of a handler that started in state `played` may still be stored. It may not once its claim is
 * gone, another process has dealt with the message, or its conversation has changed or ended.
 */
export function isOutcomeStillValid(played: MessageState, now: MessageState): boolean {
  if (played.conversation?.revision !== now.conversation?.revision) return false;
  if (!played.message) return !now.message && played.conversation?.backlog.tail === now.conversation?.backlog.tail;
  const [before, after] = [played.message, now.message];
  if (before.version === after?.version) return true;
  if (before.type !== 'record' || after?.type !== 'record') return false;
  if (before.claim) return before.claim.token === after.claim?.token;
  // The supervisor's visit changes the version and nothing else. Any real change replaces the ticket or takes a claim.
  return (
    before.ticketId !== undefined &&
    before.ticketId === after.ticketId &&
    !after.claim &&
    before.payload.key === after.payload.key
  );
}
