import { type ItemChanges, type MessageState, type RuleContext, withEffects } from '../model/decision.ts';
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
  if (backlog.length === 1) {
    return {
      ...conversation,
      heldSince: undefined,
      backlog: { ...backlog, head: backlog.tail, length: 0, releasing: false },
    };
  }
  const newHead = position === backlog.head ? { head: position + 1, releasing: true } : {};
  return withBacklog(conversation, { length: backlog.length - 1, ...newHead });
}

export function withBacklog(conversation: ConversationItem, change: Partial<Backlog>): ConversationItem {
  return { ...conversation, backlog: { ...conversation.backlog, ...change } };
}

/** Sends a ticket that makes a player continue with the backlog, if parked messages are ready to run. */
export function wakeBacklog(conversation: ConversationItem, { token, now }: RuleContext): ConversationItem {
  if (!conversation.backlog.releasing) return conversation;
  const ticket = { conversation: conversation.handle, ticketId: token };
  return withEffects(conversation, { type: 'ticket', ticket, rung: 'input', dueAt: now });
}

export const askForRelease = ({ conversation }: MessageState, context: RuleContext): ItemChanges | undefined =>
  conversation?.backlog.releasing ? { conversation: wakeBacklog(conversation, context) } : undefined;

/** Stops releasing when the head message is waiting for a retry or is dead, since nothing behind it may run yet. */
export function stopReleasing({ message, conversation }: MessageState): ItemChanges | undefined {
  if (message?.type !== 'record' || !conversation?.backlog.releasing) return undefined;
  if (message.status === 'parked' || !isHead(message, conversation) || isAbandoned(message, conversation))
    return undefined;
  return { message, conversation: withBacklog(conversation, { releasing: false }) };
}
