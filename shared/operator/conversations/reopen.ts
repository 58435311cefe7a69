import { isEnded } from '../../core/conversation/backlog.ts';
import { reopenConversation } from '../../core/conversation/ending.ts';
import { OrderRefusedError } from '../../core/model/errors.ts';
import type { Engine } from '../../engine/engine.ts';
import type { UnitOfWork } from '../../engine/unit-of-work.ts';
import { already, type CommandResult, done } from '../commands/result.ts';
import { checkConversationUnchanged } from '../commands/seen.ts';
import { storing } from '../commands/store.ts';
import { explain } from '../explain.ts';
import { loadConversation } from './load.ts';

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
