import type { MessageItem } from '../../core/model/items.ts';
import type { Engine } from '../../engine/engine.ts';
import { Bulk, type BulkOptions } from '../bulk/bulk.ts';
import type { Report } from '../bulk/report.ts';
import { idAndRevisionOf, isOne, type Picked, pickerFor, type Selection } from '../bulk/selection.ts';
import { StepNotes, type StepsReport } from '../bulk/step-notes.ts';
import { applyCommand, type CommandOptions, type Rule } from './apply.ts';
import { hasChanged } from './result.ts';
import type { Seen } from './seen.ts';
import { removeStaleCopies } from './stale-copies.ts';

export interface CommandReport extends Report, Partial<StepsReport> {
  /** Copies in the SQS dead queue whose message is no longer dead. The supervisor removes what is left. */
  readonly copiesLeft: number;
  /** Whether the queue was off, so that what was replayed, or released by a discard, does not play yet. */
  readonly queueOff?: boolean;
  /**
   * After a replay, move or send: how many messages of kind `id-conflict` or `out-of-order` were left out. Ask for
   * those by id or by `kind`.
   */
  readonly leftOut?: number;
  /** After a replay or move: the first 1,000 messages that it took. Pass them to `outcomes` or `follow`. */
  readonly taken?: readonly Seen[];
}

export interface BulkCommand extends Pick<CommandOptions, 'onReceipt'> {
  readonly rule: Rule;
  /** Whether the command makes messages play again. */
  readonly replays?: boolean;
  /** Whether to start with the message that was sent last. */
  readonly backwards?: boolean;
  readonly onChanged?: (item: MessageItem) => void;
}

export async function applyToAll(
  engine: Engine,
  selection: Selection,
  { rule, onReceipt, replays, backwards, onChanged }: BulkCommand,
  options: BulkOptions,
): Promise<CommandReport> {
  const { dryRun, limit } = options;
  const bulk = new Bulk(engine.ports.clock, options);
  let leftOut = 0;
  const steps = new StepNotes();
  async function apply({ id, seen }: Target, covers?: CommandOptions['covers']) {
    const applied = await applyCommand(engine, id, rule, { seen, covers, onReceipt, dryRun });
    if (applied.item && hasChanged(applied) && !dryRun) onChanged?.(applied.item);
    if (hasChanged(applied)) steps.add(applied.item);
    return applied;
  }
  if (isOne(selection)) {
    await bulk.takeOnly(idAndRevisionOf(selection), apply);
  } else {
    const { pick, covers, leavesOut } = pickerFor(engine, selection, options);
    async function* wanted(newestFirst?: boolean) {
      for await (const picked of pick(newestFirst, limit)) {
        if (replays && leavesOut(picked)) leftOut++;
        else yield picked;
      }
    }
    const tasks = backwards && limit ? firstReversed(wanted(), limit) : wanted(backwards);
    await bulk.run<Target>(tasks, (target) => apply(target, covers));
  }
  return {
    ...bulk.report,
    ...(replays && { leftOut, ...steps.report }),
    copiesLeft: await removeStaleCopies(engine, options),
  };
}

type Target = Pick<Picked, 'id' | 'conversation' | 'seen'>;

/** A limit always selects the messages that were sent first. This yields those in reverse. */
async function* firstReversed(tasks: AsyncIterable<Target>, limit: number): AsyncGenerator<Target> {
  const first: Target[] = [];
  for await (const { id, conversation, seen } of tasks) if (first.push({ id, conversation, seen }) === limit) break;
  yield* first.reverse();
}
