import { withEffects } from '../model/decision.ts';
import { type Backlog, type ConversationItem, FRESH, type MessageRecord } from '../model/items.ts';

export function blankConversation(handle: string): ConversationItem {
  const backlog = { head: 0, tail: 0, length: 0, abandonedBefore: 0, releasing: false };
  return {
    type: 'conversation',
    handle,
    revision: 0,
    backlog,
    state: undefined,
    peer: undefined,
    admitted: undefined,
    ended: undefined,
    ...FRESH,
  };
}

/** A conversation is held while it has unfinished messages. New ones must wait behind them. */
export const isHeld = (conversation: ConversationItem | undefined): boolean => (conversation?.backlog.length ?? 0) > 0;

export const isEnded = (conversation: ConversationItem | undefined, now: number): boolean =>
  conversation?.ended !== undefined && now < conversation.ended.until;

/** Whether no earlier message of its conversation is unfinished, so that this one may run. */
export const isHead = (record: MessageRecord, conversation: ConversationItem | undefined): boolean =>
  !conversation || record.position === conversation.backlog.head;

/** Whether the message was still waiting when its conversation ended, and so must be discarded. */
export const isAbandoned = ({ position }: MessageRecord, conversation: ConversationItem | undefined): boolean =>
  position !== undefined && position < (conversation?.backlog.abandonedBefore ?? 0);

/** Adds one position to the backlog. The new message's position is the old value of `tail`. */
export function joinBacklog(conversation: ConversationItem, now: number): ConversationItem {
  const { backlog, heldSince = now } = conversation;
  return { ...conversation, heldSince, backlog: { ...backlog, tail: backlog.tail + 1, length: backlog.length + 1 } };
}

/** Leaving from the middle leaves a gap, which the head skips when it gets there. */
export function leaveBacklog(conversation: ConversationItem, position: number): ConversationItem {
  const { backlog } = conversation;
  const newHead = position === backlog.head ? { head: position + 1, releasing: true } : {};
  return shrinkBacklog(conversation, { length: backlog.length - 1, ...newHead });
}

/** Moves the head on or lowers the length, and ends the hold if nothing is left. */
export function shrinkBacklog(conversation: ConversationItem, change: Partial<Backlog>): ConversationItem {
  const backlog = { ...conversation.backlog, ...change };
  const length = Math.min(backlog.length, backlog.tail - backlog.head);
  if (length > 0) return { ...conversation, backlog: { ...backlog, length } };

  const empty = { ...backlog, head: backlog.tail, length: 0, releasing: false, owner: undefined };
  const free = { ...conversation, heldSince: undefined, backlog: empty };
  return conversation.sender === undefined ? free : withEffects(free, { type: 'unblock', id: conversation.sender });
}

export function withBacklog(conversation: ConversationItem, change: Partial<Backlog>): ConversationItem {
  return { ...conversation, backlog: { ...conversation.backlog, ...change } };
}
