import { isEnded, isHeld } from '../../core/conversation/backlog.ts';
import { isFinished } from '../../core/lifecycle/record.ts';
import type { ConversationItem } from '../../core/model/items.ts';
import type { Engine } from '../../engine/engine.ts';
import { readSwitch } from '../../engine/switch.ts';
import { conversationRevisionOf } from '../commands/seen.ts';
import { type MessageDetail, showMessage } from '../queries/show.ts';
import { holdReasonOf } from './hold.ts';
import { loadConversation } from './load.ts';

export interface ConversationDetail {
  readonly handle: string;
  readonly status: 'open' | 'held' | 'ended';
  /** Give it to `endConversation` or `reopenConversation`, which are then refused if the conversation has changed. */
  readonly revision: string;
  readonly state: unknown;
  readonly peer: string | undefined;
  readonly heldSince: number | undefined;
  readonly ended: ConversationItem['ended'];
  /**
   * What its unfinished messages wait for. Only with `message` is the first one at fault. With `queue` they go on once
   * the queue is turned on, with `circuit` once the first one is resumed, and with `player` in a moment.
   */
  readonly waitsFor: 'message' | 'queue' | 'circuit' | 'player' | undefined;
  /** How many of its messages are unfinished. */
  readonly length: number;
  /** The first unfinished messages, in order. */
  readonly messages: readonly MessageDetail[];
}

/** Reads a conversation and its first messages, and changes nothing. */
export async function showConversation(engine: Engine, handle: string, limit = 25): Promise<ConversationDetail> {
  const { store, clock } = engine.ports;
  const conversation = (await loadConversation(engine, handle)).conversation(handle);
  const { state, peer, heldSince, backlog } = conversation;
  const entries = backlog.length > 0 && limit > 0 ? await store.backlog(handle, backlog.head, limit) : [];
  const shown = await Promise.all(entries.map(({ id }) => showMessage(engine, id)));
  // If the player is releasing the backlog, some of these have finished since it was read.
  const messages = shown.filter((message) => !isFinished(message));
  const ended = isEnded(conversation, clock.now()) ? conversation.ended : undefined;
  const status = ended ? 'ended' : isHeld(conversation) ? 'held' : 'open';
  return {
    handle,
    status,
    revision: conversationRevisionOf(conversation),
    state,
    peer,
    heldSince,
    ended,
    waitsFor: await waitsFor(engine, conversation),
    length: backlog.length,
    messages,
  };
}

async function waitsFor(engine: Engine, conversation: ConversationItem): Promise<ConversationDetail['waitsFor']> {
  if (!isHeld(conversation)) return undefined;
  const reason = await holdReasonOf(engine, conversation);
  if (reason === 'failure' || reason === 'deferral') return 'message';
  if (!(await readSwitch(engine)).on) return 'queue';
  return reason ?? 'player';
}
