import { withoutNeedlessCheck } from '../../core/lifecycle/commands.ts';
import { isMessageId } from '../../core/message/message.ts';
import type { Decision, MessageState, RecordChange, RuleContext } from '../../core/model/decision.ts';
import { OrderRefusedError } from '../../core/model/errors.ts';
import type { MessageItem, Receipt } from '../../core/model/items.ts';
import type { Engine } from '../../engine/engine.ts';
import { UnitOfWork } from '../../engine/unit-of-work.ts';
import { UnknownMessageError } from '../errors.ts';
import { already, type CommandResult, done } from './result.ts';
import { checkUnchanged, describeStatus } from './seen.ts';
import { storeAndFlush } from './store.ts';

export type Rule = (current: RecordChange, context: RuleContext) => Decision | undefined;

export interface CommandOptions {
  /** The revision that the caller saw, or the time at which they saw the message. */
  readonly seen?: string | number | undefined;
  readonly covers?: ((message: MessageItem | undefined) => boolean) | undefined;
  /** What to do with a finished message that has only a receipt. By default the command is refused. */
  readonly onReceipt?: ((receipt: Receipt, context: RuleContext) => Decision | undefined) | undefined;
  readonly dryRun?: boolean | undefined;
}

export interface Applied extends CommandResult {
  /** The message as the command left it. */
  readonly item: MessageItem | undefined;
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
    if (message.type === 'receipt') {
      const gone = message.status === 'discarded' ? ', and its body is no longer kept' : '';
      throw new OrderRefusedError(`It is already ${message.status}${gone}.`);
    }
    const decision = rule({ message, conversation }, context);
    return decision && withoutNeedlessCheck(decision, { message, conversation });
  };
  const unit = new UnitOfWork(engine);
  const state = await unit.loadState({ id });
  function describe(isStored: boolean): Applied {
    const item = unit.message(id);
    return { ...(isStored ? done() : already(describeStatus(item))), item };
  }
  if (dryRun) return describe(decide(state, engine.ruleContext()) !== undefined);
  return storeAndFlush(unit, unit.change({ id }, decide), unit.keysOf({ id }), describe);
}
