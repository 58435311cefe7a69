import { withoutNeedlessCheck } from '../core/lifecycle/commands.ts';
import { isMessageId } from '../core/message/message.ts';
import type { Decision, MessageState, RecordChange, RuleContext } from '../core/model/decision.ts';
import { OrderRefusedError } from '../core/model/errors.ts';
import type { MessageItem, Receipt } from '../core/model/items.ts';
import { flush } from '../engine/effects.ts';
import type { Engine } from '../engine/engine.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';
import { afterStoring, already, type CommandResult, done, storing } from './result.ts';
import { checkUnchanged, describeStatus } from './seen.ts';

/** No message has this id, or it finished so long ago that it is forgotten. */
export class UnknownMessageError extends Error {
  override name = 'UnknownMessageError';

  constructor(id: string) {
    super(`There is no message ${JSON.stringify(id)}. Check the id and the application.`);
  }
}

export type Rule = (current: RecordChange, context: RuleContext) => Decision | undefined;

export interface CommandOptions {
  /** The revision that the caller saw, or the time at which they saw the message. */
  readonly seen?: string | number | undefined;
  readonly covers?: ((message: MessageItem | undefined) => boolean) | undefined;
  /** What to do with a finished message that has only a receipt. By default the command is refused. */
  readonly onReceipt?: ((receipt: Receipt, context: RuleContext) => Decision | undefined) | undefined;
  readonly dryRun?: boolean | undefined;
}

/**
 * Applies a command's rule to one message, and sends the resulting tickets and events. The rule runs again if the
 * message changes meanwhile. The result is `already` when there was nothing to do, or `covers` excluded the message.
 */
export async function applyCommand(
  engine: Engine,
  id: string,
  rule: Rule,
  { seen, covers, onReceipt, dryRun }: CommandOptions = {},
): Promise<Applied> {
  if (!isMessageId(id)) throw new UnknownMessageError(id);
  const decide = ({ message, conversation }: MessageState, context: RuleContext) => {
    checkUnchanged(message, seen);
    if (covers && !covers(message)) return undefined;
    if (!message) throw new UnknownMessageError(id);
    if (message.type === 'receipt' && onReceipt) return onReceipt(message, context);
    if (message.type === 'receipt') throw new OrderRefusedError(`It is already ${message.status}.`);
    const decision = rule({ message, conversation }, context);
    return decision && withoutNeedlessCheck(decision, { message, conversation });
  };
  const unit = new UnitOfWork(engine);
  const state = await unit.loadState({ id });
  const outcome = (result: CommandResult) => ({ ...result, item: unit.message(id) });
  const unneeded = () => already(describeStatus(unit.message(id)));
  if (dryRun) return outcome(decide(state, engine.ruleContext()) ? done('') : unneeded());

  const { status } = await storing(unit.change({ id }, decide));
  const isStored = status === 'committed';
  const stored = outcome(isStored ? done('') : unneeded());
  const sent = await afterStoring(() => flush(unit, unit.keysOf({ id })).then(() => stored));
  return isStored ? { ...stored, ...sent } : stored;
}

export interface Applied extends CommandResult {
  /** The message as the command left it. */
  readonly item: MessageItem | undefined;
}
