import { isAbandoned } from '../../core/conversation/backlog.ts';
import type { ConversationItem } from '../../core/model/items.ts';
import { keys } from '../../core/table/keys.ts';
import type { Engine } from '../../engine/engine.ts';
import { withRetries } from '../../engine/retries.ts';
import { UnitOfWork } from '../../engine/unit-of-work.ts';

/** What a conversation's first message waits for: a retry or an operator, a wait that it asked for, or its circuit. */
export type HoldReason = 'failure' | 'deferral' | 'circuit';

/** It resolves to nothing if the first message needs only a player, as after a replay or a discard. */
export async function holdReasonOf(engine: Engine, conversation: ConversationItem): Promise<HoldReason | undefined> {
  const { ports } = engine;
  const [head] = await withRetries(ports, () => ports.store.backlog(conversation.handle, conversation.backlog.head, 1));
  if (!head) return undefined;
  const unit = new UnitOfWork(engine);
  await unit.load([keys.message(head.id)]);
  const message = unit.message(head.id);
  if (message?.type !== 'record' || isAbandoned(message, conversation)) return undefined;
  if (message.status === 'dead') return 'failure';
  if (message.status === 'paused') return 'circuit';
  if (message.status !== 'waiting') return undefined;
  // A move to a retry queue keeps the count of attempts, so only the history shows whether one has failed since.
  const sinceMove = message.history.slice(
    message.history.findLastIndex((entry) => entry.type === 'moved' && entry.by) + 1,
  );
  if (sinceMove.some(({ type }) => type === 'aborted')) return 'failure';
  return sinceMove.some(({ type }) => type === 'deferred') ? 'deferral' : undefined;
}
