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
import { readSwitch } from '../engine/switch.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';
import { explain } from './explain.ts';
import { type MessageDetail, showMessage } from './messages.ts';
import { isHeldByFailure } from './outcomes.ts';
import { afterStoring, already, because, type CommandResult, done, finishing, storing } from './result.ts';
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
  /**
   * What its unfinished messages wait for. Only with `message` is the first one at fault. With `queue` they go on once
   * the queue is turned on, and with `player` in a moment.
   */
  readonly waitsFor: 'message' | 'queue' | 'player' | undefined;
  /** How many of its messages are unfinished. */
  readonly length: number;
  /** The first unfinished messages, in order. */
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
    waitsFor: await waitsFor(engine, conversation),
    length: backlog.length,
    messages,
  };
}

async function waitsFor(engine: Engine, conversation: ConversationItem): Promise<ConversationDetail['waitsFor']> {
  if (!isHeld(conversation)) return undefined;
  if (await isHeldByFailure(engine, conversation)) return 'message';
  return (await readSwitch(engine)).on ? 'player' : 'queue';
}

export interface EndOptions extends Omit<Ending, 'byNotice'> {
  readonly revision?: string | undefined;
}

export async function endByCommand(
  engine: Engine,
  handle: string,
  { revision, error, cleanup }: EndOptions,
  by: string,
): Promise<CommandResult> {
  checkEnding({ error, cleanup });
  const unit = await loadConversation(engine, handle);
  const { status } = await storing(
    unit.change({ conversation: handle }, (_, context) => {
      const conversation = unit.conversation(handle);
      if (isEnded(conversation, context.now)) return undefined;
      checkConversationUnchanged(conversation, revision);
      return endConversation(conversation, { error, cleanup, by }, context);
    }),
  );
  const { ended, backlog } = unit.conversation(handle);
  const result = await afterStoring(async () => {
    await discardBacklog(unit, handle);
    const { head, abandonedBefore, length } = unit.conversation(handle).backlog;
    if (length === 0 || head >= abandonedBefore)
      return done(
        `Ended ${handle}.${backlog.length > 0 ? ` Its unfinished messages (${backlog.length}) are discarded.` : ''}`,
      );
    const when = (await readSwitch(engine)).on ? 'in a moment' : 'once the queue is turned on';
    return finishing(`Ended ${handle}. The rest of its messages (${length}) will be discarded ${when}.`);
  });
  if (status === 'committed') return result;
  const how = ended?.error ? ` with error ${ended.error.code}${because(ended.error.description)}` : '';
  return already(
    `${handle} had already ended: ${ended?.by} ended it${how}.${error ? ' Your error was not kept.' : ''}`,
  );
}

async function discardBacklog(unit: UnitOfWork, handle: string): Promise<void> {
  const subject = { conversation: handle };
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
}

export interface ReopenOptions {
  readonly revision?: string | undefined;
  /** Leaves the other side ended, so that it discards whatever this side sends it. */
  readonly thisSideOnly?: boolean | undefined;
}

/** Lets an ended conversation's handle be used again, with no state. `engineOf` reaches the other side. */
export async function reopenByCommand(
  engine: Engine,
  handle: string,
  { revision, thisSideOnly }: ReopenOptions,
  engineOf: (application: string) => Promise<Engine>,
): Promise<CommandResult> {
  const unit = await loadConversation(engine, handle);
  const conversation = unit.conversation(handle);
  if (!isEnded(conversation, engine.ports.clock.now())) return already('The conversation has not ended.');
  checkConversationUnchanged(conversation, revision);

  const peer = conversation.ended?.peer;
  // The other side goes first. If that fails nothing has changed, and if this side fails the command can be repeated.
  if (peer !== undefined && !thisSideOnly) {
    await reopenOtherSide(engineOf(peer), handle, engine.ports.settings.application).catch((error: unknown) => {
      throw new OrderRefusedError(
        `${peer} would discard what follows, and could not be reopened. ${explain(error).message} Try again, or reopen this side only.`,
      );
    });
  }
  if (!(await reopen(unit, handle, revision))) return already('Somebody else has just reopened it.');
  if (peer === undefined) return done(`Reopened ${handle}, with no state.`);
  return done(
    thisSideOnly
      ? `Reopened ${handle} here, with no state. Unless it is reopened in ${peer} too, that side discards what follows.`
      : `Reopened ${handle}, with no state. It is open in ${peer} too.`,
  );
}

async function reopenOtherSide(engine: Promise<Engine>, handle: string, thisSide: string): Promise<void> {
  const unit = await loadConversation(await engine, handle);
  const { ended, peer } = unit.conversation(handle);
  // An ending removes `peer`, so that side is still to get its notice, and would end after we had reopened it.
  if (!ended && peer === thisSide) throw new OrderRefusedError('It has not yet played the notice of the ending.');
  // A sender can name any application as the other side.
  if ((ended?.peer ?? thisSide) !== thisSide) throw new OrderRefusedError(`Its other side there is ${ended?.peer}.`);
  await reopen(unit, handle);
}

async function reopen(unit: UnitOfWork, handle: string, revision?: string): Promise<boolean> {
  const { status } = await storing(
    unit.change({ conversation: handle }, (_, { now }) => {
      const conversation = unit.conversation(handle);
      if (!isEnded(conversation, now)) return undefined;
      checkConversationUnchanged(conversation, revision);
      return { conversation: reopenConversation(conversation) };
    }),
  );
  return status === 'committed';
}
