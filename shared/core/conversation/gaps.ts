import type { GapSkip } from '../model/decision.ts';
import type { ConversationItem } from '../model/items.ts';
import { LIMITS } from '../model/limits.ts';
import { keys } from '../table/keys.ts';
import { shrinkBacklog } from './backlog.ts';

/**
 * Moves a backlog's head towards a position, over the gap that discarded messages have left. A query can miss an entry
 * that is being written and still find the next one, so the commit itself checks that the gap is empty.
 */
export function skipGap(conversation: ConversationItem, position: number): GapSkip {
  const { handle, backlog } = conversation;
  const length = Math.min(position - backlog.head, LIMITS.writesPerMessage);
  return {
    kind: 'gap-skip',
    conversation: shrinkBacklog(conversation, { head: backlog.head + length }),
    gap: Array.from({ length }, (_, index) => keys.backlogEntry(handle, backlog.head + index)),
  };
}
