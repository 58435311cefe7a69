import { isAbandoned, isEnded, isHeld } from '../core/conversation/backlog.ts';
import { checkEnding, type Ending, endConversation, reopenConversation } from '../core/conversation/ending.ts';
import { askForRelease } from '../core/conversation/release.ts';
import { isFinished } from '../core/lifecycle/record.ts';
import { checkHandle } from '../core/message/message.ts';
import { conversationsNeedFifo } from '../core/message/outgoing.ts';
import { OrderRefusedError } from '../core/model/errors.ts';
import { type ConversationItem, UNSAVED } from '../core/model/items.ts';
import { discardAsEnded } from '../core/retry/endings.ts';
import { heads } from '../engine/backlog.ts';
import { flush } from '../engine/effects.ts';
import type { Engine } from '../engine/engine.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';
import { type MessageDetail, showMessage } from './messages.ts';
import { checkConversationUnchanged, conversationRevisionOf } from './seen.ts';

export interface ConversationDetail {
  readonly handle: string;
  readonly status: 'open' | 'held' | 'ended';
  /** Give it to `endConversation` or `reopenConversation`, which are then refused if the conversation has changed. */
  readonly revision: string;
  readonly state: unknown;
  readonly peer: string | undefined;
  readonly heldSince: number | undefined;
  readonly ended: ConversationItem['ended'];
  /** How many of its messages are unfinished. */
  readonly length: number;
  /** The first unfinished messages, in order. If the conversation is held, the first one is what holds it. */
  readonly messages: readonly MessageDetail[];
}

/** The caller may be a Lambda with little time, so the player discards any messages beyond this many. */
const MAX_DIRECT_DISCARDS = 100;

async function loadConversation(engine: Engine, handle: string): Promise<UnitOfWork> {
  if (!engine.ports.settings.fifo) throw conversationsNeedFifo();
  checkHandle(handle);
  const unit = new UnitOfWork(engine);
  const { conversation } = await unit.loadState({ conversation: handle });
  if (conversation?.version === UNSAVED)
    throw new UnknownConversationError(`There is no conversation ${JSON.stringify(handle)}.`);
  return unit;
}

/** No message with this handle has been played, or it was so long ago that it is forgotten. */
export class UnknownConversationError extends Error {
  override name = 'UnknownConversationError';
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
    length: backlog.length,
    messages,
  };
}

/** Resolves to false when it had already ended. */
export async function endByCommand(
  engine: Engine,
  handle: string,
  { revision, ...ending }: Omit<Ending, 'byNotice'> & { readonly revision?: string | undefined },
  by: string,
): Promise<boolean> {
  checkEnding(ending);
  const unit = await loadConversation(engine, handle);
  const subject = { conversation: handle };
  const { error, cleanup } = ending;
  const { status } = await unit.change(subject, (_, context) => {
    const conversation = unit.conversation(handle);
    if (isEnded(conversation, context.now)) return undefined;
    checkConversationUnchanged(conversation, revision);
    return endConversation(conversation, { error, cleanup, by }, context);
  });
  await flush(unit, unit.keysOf(subject));

  let discards = 0;
  for await (const id of heads(unit, handle)) {
    if (discards++ === MAX_DIRECT_DISCARDS) break;
    await unit.change({ id, ...subject }, ({ message, conversation }, context) =>
      message?.type === 'record' && isAbandoned(message, conversation)
        ? discardAsEnded({ message, conversation }, context)
        : undefined,
    );
    await flush(unit);
  }
  await unit.change(subject, askForRelease);
  await flush(unit);
  return status === 'committed';
}

/** Lets an ended conversation's handle be used again, with no state. */
export async function reopenByCommand(engine: Engine, handle: string, revision?: string): Promise<void> {
  const unit = await loadConversation(engine, handle);
  await unit.change({ conversation: handle }, (_, { now }) => {
    const conversation = unit.conversation(handle);
    if (!isEnded(conversation, now)) throw new OrderRefusedError('The conversation has not ended.');
    checkConversationUnchanged(conversation, revision);
    return { conversation: reopenConversation(conversation) };
  });
}
