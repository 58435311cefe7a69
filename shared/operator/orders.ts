import type { Case, Decision, Moment, Situation } from '../core/decision.ts';
import { OrderRefusedError } from '../core/errors.ts';
import type { MessageItem, Receipt } from '../core/items.ts';
import { isMessageId } from '../core/message.ts';
import { reasonFor } from '../core/reason.ts';
import { flush } from '../engine/effects.ts';
import type { Engine } from '../engine/engine.ts';
import { InfrastructureError } from '../engine/faults.ts';
import { View } from '../engine/view.ts';
import { checkUnchanged } from './seen.ts';

/** No message has this id, or it finished so long ago that it is forgotten. */
export class UnknownMessageError extends Error {
  override name = 'UnknownMessageError';

  constructor(id: string) {
    super(`There is no message ${JSON.stringify(id)}. Check the id and the application.`);
  }
}

export type Rule = (current: Case, moment: Moment) => Decision | undefined;

export interface OrderOptions {
  /** The revision that the order's giver saw, or when they saw the message. */
  readonly seen?: string | number | undefined;
  readonly covers?: (message: MessageItem | undefined) => boolean;
  /** Without it, an order for a message that has only a receipt is refused. */
  readonly onReceipt?: ((receipt: Receipt, moment: Moment) => Decision | undefined) | undefined;
  readonly dryRun?: boolean | undefined;
}

/**
 * Applies one of the core's orders to one message, and sends what it causes. The rule is asked again if the
 * message changes meanwhile. Resolves to false when the rule saw nothing to do, or `covers` turned the message down.
 */
export async function order(
  engine: Engine,
  id: string,
  rule: Rule,
  { seen, covers, onReceipt, dryRun }: OrderOptions = {},
): Promise<boolean> {
  if (!isMessageId(id)) throw new UnknownMessageError(id);
  const decide = ({ message, conversation }: Situation, moment: Moment) => {
    checkUnchanged(message, seen);
    if (covers && !covers(message)) return undefined;
    if (!message) throw new UnknownMessageError(id);
    if (message.type === 'receipt' && onReceipt) return onReceipt(message, moment);
    if (message.type === 'receipt') throw new OrderRefusedError(`It is already ${message.status}.`);
    return rule({ message, conversation }, moment);
  };
  const view = new View(engine);
  const situation = await view.situationOf({ id });
  if (dryRun) return decide(situation, engine.moment()) !== undefined;

  const { status } = await view.change({ id }, decide);
  await flush(view, view.keysOf({ id })).catch((error: unknown) => {
    const reason = reasonFor(error);
    throw new InfrastructureError('The order is stored, and the supervisor will finish it', reason.cause ?? reason);
  });
  return status === 'committed';
}
