import { admitOwn } from '../lifecycle/admission.ts';
import type { Outgoing } from '../lifecycle/commit.ts';
import { clear } from '../lifecycle/outbox.ts';
import { digestOf } from '../message/message.ts';
import type { Decision, RuleContext } from '../model/decision.ts';
import type { ConversationItem, Destination, VersionedItem } from '../model/items.ts';
import type { Reason } from '../model/reason.ts';
import { die } from '../retry/endings.ts';

/**
 * When a queue refuses a conversation's message, the later ones for that queue and group must not overtake it.
 * They wait behind it in a siding: a conversation of their own, which holds and releases like any other.
 */
export function blockedSendsHandleOf(
  sender: VersionedItem,
  { queueUrl, conversation }: Destination,
): string | undefined {
  if (sender.type !== 'conversation' || conversation === undefined) return undefined;
  return `undelivered-${digestOf(JSON.stringify([sender.handle, queueUrl, conversation]))}`;
}

/**
 * Moves a message out of its sender's outbox and into a record. It is dead with the queue's refusal, or parked
 * if its siding is held. With no refusal and no hold there is nothing to do, and it should be sent.
 */
export function setAside(
  sender: VersionedItem,
  send: Outgoing,
  { blockedSends, refusal }: { blockedSends: ConversationItem | undefined; refusal: Reason | undefined },
  context: RuleContext,
): Decision | undefined {
  const cleared = clear(sender, [{ type: 'send', ...send }])?.item;
  if (!cleared) return undefined;

  const own = admitOwn(`undelivered-${context.token}`, send.payload, context, blockedSends);
  const aside = {
    ...own,
    message: { ...own.message, destination: { ...send.to, id: send.id } },
    others: [blockedSends && cleared.type === 'conversation' ? { ...cleared, hasBlockedSends: true } : cleared],
  };
  if (aside.message.status === 'parked') return aside;
  return refusal && die(aside, 'undeliverable', { error: refusal }, context);
}
