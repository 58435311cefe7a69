import { type Decision, type Moment, type Situation, withEffects } from './decision.ts';
import { type ConversationItem, FRESH, type Line, type MessageRecord } from './items.ts';

export function blankConversation(handle: string): ConversationItem {
  const line = { head: 0, tail: 0, length: 0, abandonedBefore: 0, releasing: false };
  return {
    type: 'conversation',
    handle,
    revision: 0,
    line,
    state: undefined,
    peer: undefined,
    admitted: undefined,
    ended: undefined,
    ...FRESH,
  };
}

export const isHeld = (conversation: ConversationItem | undefined): boolean => (conversation?.line.length ?? 0) > 0;

export const isEnded = (conversation: ConversationItem | undefined, now: number): boolean =>
  conversation?.ended !== undefined && now < conversation.ended.until;

export const hasTurn = (record: MessageRecord, conversation: ConversationItem | undefined): boolean =>
  !conversation || record.position === conversation.line.head;

export const isAbandoned = ({ position }: MessageRecord, conversation: ConversationItem | undefined): boolean =>
  position !== undefined && position < (conversation?.line.abandonedBefore ?? 0);

/** Makes room at the tail. The newcomer's position is the tail as it was. */
export function joinLine(conversation: ConversationItem, now: number): ConversationItem {
  const { line, heldSince = now } = conversation;
  return { ...conversation, heldSince, line: { ...line, tail: line.tail + 1, length: line.length + 1 } };
}

/** Leaving from the middle leaves a gap, which the head skips when it gets there. */
export function leaveLine(conversation: ConversationItem, position: number): ConversationItem {
  const { line } = conversation;
  if (line.length === 1) {
    return { ...conversation, heldSince: undefined, line: { ...line, head: line.tail, length: 0, releasing: false } };
  }
  const turn = position === line.head ? { head: position + 1, releasing: true } : {};
  return withLine(conversation, { length: line.length - 1, ...turn });
}

export function withLine(conversation: ConversationItem, change: Partial<Line>): ConversationItem {
  return { ...conversation, line: { ...conversation.line, ...change } };
}

/** Asks a player to carry on with the line, if there is anything to release. */
export function wakeLine(conversation: ConversationItem, { token, now }: Moment): ConversationItem {
  if (!conversation.line.releasing) return conversation;
  const ticket = { conversation: conversation.handle, turn: token };
  return withEffects(conversation, { type: 'ticket', ticket, rung: 'input', dueAt: now });
}

export const askForRelease = ({ conversation }: Situation, moment: Moment): Decision | undefined =>
  conversation?.line.releasing ? { conversation: wakeLine(conversation, moment) } : undefined;

/** Ends a release once the message at the head looks after itself, being on the ladder or dead. */
export function stopReleasing({ message, conversation }: Situation): Decision | undefined {
  if (message?.type !== 'record' || !conversation?.line.releasing) return undefined;
  if (message.status === 'parked' || !hasTurn(message, conversation) || isAbandoned(message, conversation))
    return undefined;
  return { message, conversation: withLine(conversation, { releasing: false }) };
}
