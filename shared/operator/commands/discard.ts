import { discardByCommand, eraseReceipt } from '../../core/lifecycle/commands.ts';
import { InvalidInputError } from '../../core/model/errors.ts';
import type { Engine } from '../../engine/engine.ts';
import { readSwitch } from '../../engine/switch.ts';
import type { BulkOptions } from '../bulk/bulk.ts';
import type { Selection } from '../bulk/selection.ts';
import { storedReason } from '../input.ts';
import type { Rule } from './apply.ts';
import { applyToAll, type BulkCommand } from './apply-to-all.ts';

export interface DiscardOptions extends BulkOptions {
  /** Kept in the history and announced, up to 1,000 characters. */
  readonly reason: string;
  /** Also removes the payload, the steps and the text of every error, for good. */
  readonly erase?: boolean | undefined;
}

export async function discardMessages(engine: Engine, selection: Selection, by: string, options: DiscardOptions) {
  if (!options.reason?.trim()) throw new InvalidInputError('Give a reason for discarding.');
  const { erase } = options;
  const command = { by, reason: storedReason(options.reason) };
  // Discard the last message first. Discarding the head of a backlog releases the next message, which could then play
  // before it is discarded.
  const backwards = engine.ports.settings.fifo;
  const rule: Rule = (current, context) => discardByCommand(current, { ...command, erase }, context);
  const onReceipt: BulkCommand['onReceipt'] = erase
    ? (receipt, context) => eraseReceipt(receipt, command, context)
    : undefined;
  // Only in a conversation does a discard release other messages.
  const isOff = engine.ports.settings.fifo && !(await readSwitch(engine)).on;
  const report = await applyToAll(engine, selection, { rule, onReceipt, backwards }, options);
  return isOff && report.done > 0 ? { ...report, queueOff: true } : report;
}
