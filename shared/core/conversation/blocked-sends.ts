import { admitOwn } from '../lifecycle/admission.ts';
import { clear } from '../lifecycle/outbox.ts';
import type { Outgoing } from '../lifecycle/work.ts';
import { digestOf } from '../message/message.ts';
import type { Decision, ItemChanges, RuleContext } from '../model/decision.ts';
import type { ConversationItem, Destination, VersionedItem } from '../model/items.ts';
import type { Reason } from '../model/reason.ts';
import { giveUpSending } from '../retry/hooks.ts';
import { isHeld } from './backlog.ts';

/**
 * When a queue refuses a message that a conversation sent, later ones for that queue and group must not overtake it.
 * These blocked sends wait behind it in an internal conversation, and this is that conversation's handle.
 */
export function blockedSendsHandleOf(
  sender: VersionedItem,
  { queueUrl, conversation }: Destination,
): string | undefined {
  if (sender.type !== 'conversation' || conversation === undefined) return undefined;
  return `undelivered-${digestOf(JSON.stringify([sender.handle, queueUrl, conversation]))}`;
}

/**
 * Moves an outgoing message from its sender's outbox into a record. It is parked if earlier sends are blocked, and
 * otherwise dead if the queue refused it. If neither applies there is no decision, and the caller sends it.
 */
export function blockSend(
  sender: VersionedItem,
  send: Outgoing,
  { blockedSends, refusal }: { blockedSends: ConversationItem | undefined; refusal: Reason | undefined },
  context: RuleContext,
): Decision | undefined {
  const cleared = clear(sender, [{ type: 'send', ...send }])?.item;
  if (!cleared) return undefined;

  const isOrdered = blockedSends !== undefined && cleared.type === 'conversation';
  const holder = isOrdered ? { ...blockedSends, sender: cleared.handle } : undefined;
  const admitted = admitOwn(`undelivered-${context.token}`, send.payload, context, holder);
  const blocked = {
    ...admitted,
    message: { ...admitted.message, destination: { ...send.to, id: send.id } },
    others: [isOrdered ? withBlockedSends(cleared, blockedSends.handle) : cleared],
  };
  if (blocked.message.status === 'parked') return blocked;
  return refusal && giveUpSending(blocked, refusal, context);
}

function withBlockedSends(sender: ConversationItem, handle: string): ConversationItem {
  if (sender.hasBlockedSends && !sender.blockedSends) return sender;
  return { ...sender, hasBlockedSends: true, blockedSends: [...new Set(sender.blockedSends).add(handle)] };
}

/** Once none of its sends is blocked, a conversation no longer checks before each one, and can expire. */
export function unblock(sender: ConversationItem, blockedSends: ConversationItem): ItemChanges | undefined {
  if (isHeld(blockedSends) || !sender.blockedSends?.includes(blockedSends.handle)) return undefined;
  const rest = sender.blockedSends.filter((handle) => handle !== blockedSends.handle);
  const any = rest.length > 0 || undefined;
  return { conversation: blockedSends, others: [{ ...sender, hasBlockedSends: any, blockedSends: any && rest }] };
}
