import type { ConversationItem, VersionedItem } from '../model/items.ts';
import { SQS } from '../model/limits.ts';
import type { Settings } from '../model/settings.ts';
import { DAY } from '../model/settings.ts';

/** When DynamoDB may delete an item: never while it has work or state, or while SQS could still redeliver. */
export function expiryOf(item: VersionedItem, { retentionMs }: Settings): number | undefined {
  const forgettable = item.type === 'receipt' || (item.type === 'conversation' && isBlank(item));
  if (!forgettable || item.outbox.length > 0) return undefined;
  const timers = (item.type === 'conversation' && item.timers) || [];
  return (
    Math.max(item.updatedAt, ...timers.map(({ dueAt }) => dueAt)) + Math.max(retentionMs, SQS.maxRetentionMs) + DAY
  );
}

const isBlank = ({ state, peer, backlog, hasBlockedSends }: ConversationItem) =>
  state === undefined && peer === undefined && backlog.length === 0 && !hasBlockedSends;
