import { isMessageId } from '../core/message/message.ts';
import type { Decision, MessageState, RecordChange, RuleContext } from '../core/model/decision.ts';
import { OrderRefusedError } from '../core/model/errors.ts';
import type { MessageItem, Receipt } from '../core/model/items.ts';
import { reasonFor } from '../core/model/reason.ts';
import { flush } from '../engine/effects.ts';
import type { Engine } from '../engine/engine.ts';
import { InfrastructureError } from '../engine/faults.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';
import { checkUnchanged } from './seen.ts';

/** No message has this id, or it finished so long ago that it is forgotten. */
export class UnknownMessageError extends Error {
  override name = 'UnknownMessageError';

  constructor(id: string) {
    super(`There is no message ${JSON.stringify(id)}. Check the id and the application.`);
  }
}

export type Rule = (current: RecordChange, context: RuleContext) => Decision | undefined;

export interface CommandOptions {
  /** The revision that the order's giver saw, or when they saw the message. */
  readonly seen?: string | number | undefined;
  readonly covers?: (message: MessageItem | undefined) => boolean;
  /** Without it, an order for a message that has only a receipt is refused. */
  readonly onReceipt?: ((receipt: Receipt, context: RuleContext) => Decision | undefined) | undefined;
  readonly dryRun?: boolean | undefined;
}

/**
 * Applies one of the core's orders to one message, and sends what it causes. The rule is asked again if the
 * message changes meanwhile. Resolves to false when the rule saw nothing to do, or `covers` turned the message down.
 */
export async function applyCommand(
  engine: Engine,
  id: string,
  rule: Rule,
  { seen, covers, onReceipt, dryRun }: CommandOptions = {},
): Promise<boolean> {
  if (!isMessageId(id)) throw new UnknownMessageError(id);
  const decide = ({ message, conversation }: MessageState, context: RuleContext) => {
    checkUnchanged(message, seen);
    if (covers && !covers(message)) return undefined;
    if (!message) throw new UnknownMessageError(id);
    if (message.type === 'receipt' && onReceipt) return onReceipt(message, context);
    if (message.type === 'receipt') throw new OrderRefusedError(`It is already ${message.status}.`);
    return rule({ message, conversation }, context);
  };
  const unit = new UnitOfWork(engine);
  const state = await unit.loadState({ id });
  if (dryRun) return decide(state, engine.ruleContext()) !== undefined;

  const { status } = await unit.change({ id }, decide);
  await flush(unit, unit.keysOf({ id })).catch((error: unknown) => {
    const reason = reasonFor(error);
    throw new InfrastructureError('The order is stored, and the supervisor will finish it', reason.cause ?? reason);
  });
  return status === 'committed';
}
