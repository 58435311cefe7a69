import { isAbandoned, isEnded } from '../../core/conversation/backlog.ts';
import { checkEnding, type Ending, endConversation } from '../../core/conversation/ending.ts';
import { askForRelease } from '../../core/conversation/release.ts';
import { OrderRefusedError } from '../../core/model/errors.ts';
import { discardAsEnded } from '../../core/retry/endings.ts';
import { heads } from '../../engine/backlog.ts';
import { flush } from '../../engine/effects.ts';
import type { Engine } from '../../engine/engine.ts';
import { readSwitch } from '../../engine/switch.ts';
import type { StateRule, UnitOfWork } from '../../engine/unit-of-work.ts';
import { already, because, type CommandResult, done, finishing } from '../commands/result.ts';
import { checkConversationUnchanged } from '../commands/seen.ts';
import { afterStoring, storing } from '../commands/store.ts';
import { loadConversation } from './load.ts';

export interface EndOptions extends Omit<Ending, 'byNotice'> {
  /** From `showConversation`. With it, the command is refused if the conversation has changed since. */
  readonly revision?: string | undefined;
}

/** A player that keeps committing a conversation's messages leaves a gap only between two batches. */
const MAX_CONFLICTS = 50;

/** The caller may be a Lambda with little time, so the player discards any messages beyond this many. */
const MAX_DIRECT_DISCARDS = 100;

export async function endByCommand(
  engine: Engine,
  handle: string,
  options: EndOptions,
  by: string,
): Promise<CommandResult> {
  checkEnding(options);
  const unit = await loadConversation(engine, handle);
  const isStored = await storeEnding(unit, handle, options, by);
  const { ended, backlog } = unit.conversation(handle);
  const result = await afterStoring(async () => {
    await discardBacklog(unit, handle);
    const { head, abandonedBefore, length } = unit.conversation(handle).backlog;
    if (length === 0 || head >= abandonedBefore) {
      return done(
        `Ended ${handle}.${backlog.length > 0 ? ` Its unfinished messages (${backlog.length}) are discarded.` : ''}`,
      );
    }
    const when = (await readSwitch(engine)).on ? 'in a moment' : 'once the queue is turned on';
    return finishing(`Ended ${handle}. The rest of its messages (${length}) will be discarded ${when}.`);
  });
  if (isStored) return result;
  const how = ended?.error ? ` with error ${ended.error.code}${because(ended.error.description)}` : '';
  return already(
    `${handle} had already ended: ${ended?.by} ended it${how}.${options.error ? ' Your error was not kept.' : ''}`,
  );
}

/** Resolves to false if it had already ended. There is no pause after a conflict, in which the read would go stale. */
async function storeEnding(
  unit: UnitOfWork,
  handle: string,
  { revision, error, cleanup }: EndOptions,
  by: string,
): Promise<boolean> {
  const end: StateRule = (_, context) => {
    const conversation = unit.conversation(handle);
    if (isEnded(conversation, context.now)) return undefined;
    checkConversationUnchanged(conversation, revision);
    return endConversation(conversation, { error, cleanup, by }, context);
  };
  for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
    const { status } = await storing(unit.changeOnce({ conversation: handle }, end));
    if (status !== 'conflict') return status === 'committed';
  }
  throw new OrderRefusedError(
    `${handle} has not ended, because its messages commit faster than this command can. Turn the queue off, end it, and turn the queue on again.`,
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
