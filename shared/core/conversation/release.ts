import type { ItemChanges, MessageState, RuleContext } from '../model/decision.ts';
import { withEffects } from '../model/decision.ts';
import type { ConversationItem, ReleaseOwner } from '../model/items.ts';
import { isAbandoned, isHead, withBacklog } from './backlog.ts';

// When the message that holds a conversation finishes, the parked ones behind it are released: played in order.

/** The player that is releasing the backlog now, if there is one. */
export function ownerOf({ backlog: { owner } }: ConversationItem, now: number): ReleaseOwner | undefined {
  return owner && now < owner.until ? owner : undefined;
}

/** Makes one player the owner of a release, so that no two run the same handlers. */
export function takeRelease(conversation: ConversationItem, owner: ReleaseOwner, now: number): ItemChanges | undefined {
  if (!conversation.backlog.releasing || ownerOf(conversation, now)) return undefined;
  return { conversation: withBacklog(conversation, { owner }) };
}

/** The conversation without its owner, if that is the given one. */
export function withoutOwner(conversation: ConversationItem, { token }: ReleaseOwner): ConversationItem | undefined {
  return conversation.backlog.owner?.token === token ? withBacklog(conversation, { owner: undefined }) : undefined;
}

/** Sends a ticket that makes a player take over the release. An owner needs none, since it sees each change. */
export function wakeBacklog(conversation: ConversationItem, { token, now }: RuleContext): ConversationItem {
  if (!conversation.backlog.releasing || ownerOf(conversation, now)) return conversation;
  const ticket = { conversation: conversation.handle, ticketId: token };
  return withEffects(conversation, { type: 'ticket', ticket, rung: 'input', dueAt: now });
}

export function askForRelease({ conversation }: MessageState, context: RuleContext): ItemChanges | undefined {
  const woken = conversation && wakeBacklog(conversation, context);
  return woken === conversation ? undefined : { conversation: woken };
}

/** Stops releasing when the head message is waiting for a retry or is dead, since nothing behind it may run yet. */
export function stopReleasing({ message, conversation }: MessageState): ItemChanges | undefined {
  if (message?.type !== 'record' || !conversation?.backlog.releasing) return undefined;
  if (message.status === 'parked' || !isHead(message, conversation) || isAbandoned(message, conversation))
    return undefined;
  return { message, conversation: withBacklog(conversation, { releasing: false, owner: undefined }) };
}
