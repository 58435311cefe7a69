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

export const isHeld = (conversation: ConversationItem | undefined): boolean => (conversation?.backlog.length ?? 0) > 0;

export const isEnded = (conversation: ConversationItem | undefined, now: number): boolean =>
  conversation?.ended !== undefined && now < conversation.ended.until;

export const isHead = (record: MessageRecord, conversation: ConversationItem | undefined): boolean =>
  !conversation || record.position === conversation.backlog.head;

export const isAbandoned = ({ position }: MessageRecord, conversation: ConversationItem | undefined): boolean =>
  position !== undefined && position < (conversation?.backlog.abandonedBefore ?? 0);

/** Makes room at the tail. The newcomer's position is the tail as it was. */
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

/** Asks a player to carry on with the line, if there is anything to release. */
export function wakeBacklog(conversation: ConversationItem, { token, now }: RuleContext): ConversationItem {
  if (!conversation.backlog.releasing) return conversation;
  const ticket = { conversation: conversation.handle, ticketId: token };
  return withEffects(conversation, { type: 'ticket', ticket, rung: 'input', dueAt: now });
}

export const askForRelease = ({ conversation }: MessageState, context: RuleContext): ItemChanges | undefined =>
  conversation?.backlog.releasing ? { conversation: wakeBacklog(conversation, context) } : undefined;

/** Ends a release once the message at the head looks after itself, being on the ladder or dead. */
export function stopReleasing({ message, conversation }: MessageState): ItemChanges | undefined {
  if (message?.type !== 'record' || !conversation?.backlog.releasing) return undefined;
  if (message.status === 'parked' || !isHead(message, conversation) || isAbandoned(message, conversation))
    return undefined;
  return { message, conversation: withBacklog(conversation, { releasing: false }) };
}
