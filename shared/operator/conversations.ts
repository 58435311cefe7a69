import { checkEnding, type Ending, endConversation, reopenConversation } from '../core/conversation.ts';
import { discardAsEnded } from '../core/endings.ts';
import { OrderRefusedError } from '../core/errors.ts';
import { type ConversationItem, UNSAVED } from '../core/items.ts';
import { askForRelease, isAbandoned, isEnded, isHeld } from '../core/line.ts';
import { checkHandle } from '../core/message.ts';
import { conversationsNeedFifo } from '../core/outgoing.ts';
import { isFinished } from '../core/record.ts';
import { flush } from '../engine/effects.ts';
import type { Engine } from '../engine/engine.ts';
import { heads } from '../engine/line.ts';
import { View } from '../engine/view.ts';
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
  /** The first of those, in order. The very first is the one that holds it. */
  readonly messages: readonly MessageDetail[];
}

/** A subscriber's Lambda has little time, so beyond this many the player does the discarding. */
const DISCARDS_IN_PLACE = 100;

async function viewOf(engine: Engine, handle: string): Promise<View> {
  if (!engine.ports.settings.fifo) throw conversationsNeedFifo();
  checkHandle(handle);
  const view = new View(engine);
  const { conversation } = await view.situationOf({ conversation: handle });
  if (conversation?.version === UNSAVED)
    throw new UnknownConversationError(`There is no conversation ${JSON.stringify(handle)}.`);
  return view;
}

/** No message with this handle has been played, or it was so long ago that it is forgotten. */
export class UnknownConversationError extends Error {
  override name = 'UnknownConversationError';
}

/** Reads a conversation and its first messages, and changes nothing. */
export async function showConversation(engine: Engine, handle: string, limit = 25): Promise<ConversationDetail> {
  const { store, clock } = engine.ports;
  const conversation = (await viewOf(engine, handle)).conversation(handle);
  const { state, peer, heldSince, line } = conversation;
  const slots = line.length > 0 && limit > 0 ? await store.line(handle, line.head, limit) : [];
  const shown = await Promise.all(slots.map(({ id }) => showMessage(engine, id)));
  // During a release, some have left the line by now.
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
    length: line.length,
    messages,
  };
}

/** Resolves to false when it had already ended. */
export async function endByOrder(
  engine: Engine,
  handle: string,
  { revision, ...ending }: Omit<Ending, 'byNotice'> & { readonly revision?: string | undefined },
  by: string,
): Promise<boolean> {
  checkEnding(ending);
  const view = await viewOf(engine, handle);
  const subject = { conversation: handle };
  const { error, cleanup } = ending;
  const { status } = await view.change(subject, (_, moment) => {
    const conversation = view.conversation(handle);
    if (isEnded(conversation, moment.now)) return undefined;
    checkConversationUnchanged(conversation, revision);
    return endConversation(conversation, { error, cleanup, by }, moment);
  });
  await flush(view, view.keysOf(subject));

  let discards = 0;
  for await (const id of heads(view, handle)) {
    if (discards++ === DISCARDS_IN_PLACE) break;
    await view.change({ id, ...subject }, ({ message, conversation }, moment) =>
      message?.type === 'record' && isAbandoned(message, conversation)
        ? discardAsEnded({ message, conversation }, moment)
        : undefined,
    );
    await flush(view);
  }
  await view.change(subject, askForRelease);
  await flush(view);
  return status === 'committed';
}

/** Lets an ended conversation's handle be used again, with no state. */
export async function reopenByOrder(engine: Engine, handle: string, revision?: string): Promise<void> {
  const view = await viewOf(engine, handle);
  await view.change({ conversation: handle }, (_, { now }) => {
    const conversation = view.conversation(handle);
    if (!isEnded(conversation, now)) throw new OrderRefusedError('The conversation has not ended.');
    checkConversationUnchanged(conversation, revision);
    return { conversation: reopenConversation(conversation) };
  });
}
