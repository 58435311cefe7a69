import { discardByCommand, eraseReceipt, move } from '../core/lifecycle/commands.ts';
import { InvalidInputError, OrderRefusedError } from '../core/model/errors.ts';
import type { MessageItem } from '../core/model/items.ts';
import { trimmed } from '../core/model/reason.ts';
import { queueName, type Rung, SECOND } from '../core/model/settings.ts';
import { hasRung } from '../core/retry/ladder.ts';
import type { Engine } from '../engine/engine.ts';
import { sweepDeadQueue } from '../engine/sweep.ts';
import { readSwitch } from '../engine/switch.ts';
import { Bulk, type BulkOptions, MAX_PROBLEMS, type Report } from './bulk.ts';
import { applyCommand, type CommandOptions, type Rule } from './commands.ts';
import { pause } from './pace.ts';
import { hasChanged } from './result.ts';
import { ChangedError, revisionOf, type Seen } from './seen.ts';
import { isOne, named, type Picked, pickerFor, type Selection } from './selection.ts';
import { StepNotes, type StepsReport } from './steps.ts';

export interface CommandReport extends Report, Partial<StepsReport> {
  /** Copies in the SQS dead queue whose message is no longer dead. The supervisor removes what is left. */
  readonly copiesLeft: number;
  /** Whether the queue was off, so that what was replayed, or released by a discard, does not play yet. */
  readonly queueOff?: boolean;
  /**
   * After a replay, move or send: how many messages of kind `id-conflict` or `out-of-order` were left out. Ask for those by
   * id or by `kind`.
   */
  readonly leftOut?: number;
  /** After a replay or move: the first 1,000 messages that it took. Pass them to `outcomes` or `follow`. */
  readonly taken?: readonly Seen[];
}

export interface MoveOptions extends BulkOptions {
  /** Called with each message that is taken, also beyond those that the report lists. */
  readonly onTaken?: ((message: Seen) => void) | undefined;
}

export interface DiscardOptions extends BulkOptions {
  /** Kept in the history and announced, up to 1,000 characters. */
  readonly reason: string;
  /** Also removes the payload, the steps and the text of every error, for good. */
  readonly erase?: boolean | undefined;
}

export async function moveMessages(engine: Engine, selection: Selection, to: Rung, by: string, options: MoveOptions) {
  const { ladder, application } = engine.ports.settings;
  if (!hasRung(ladder, to)) {
    const rungs = ['input', ...ladder.retryQueues.map(({ queue }) => queue)].join(', ');
    throw new OrderRefusedError(`${queueName(application, to)} is not one of this ladder's queues. Use ${rungs}.`);
  }
  const { on } = await readSwitch(engine);
  const taken: Seen[] = [];
  const onChanged = (item: MessageItem) => {
    const message = { id: item.id, revision: revisionOf(item) };
    if (taken.length < MAX_PROBLEMS) taken.push(message);
    options.onTaken?.(message);
  };
  const report = await applyToAll(
    engine,
    selection,
    { rule: (current, context) => move(current, to, by, context), replays: true, onChanged },
    options,
  );
  return { ...report, taken, queueOff: !on };
}

export async function discardMessages(engine: Engine, selection: Selection, by: string, options: DiscardOptions) {
  if (!options.reason?.trim()) throw new InvalidInputError('Give a reason for discarding.');
  const { erase } = options;
  const what = { by, reason: trimmed(options.reason, 1000) };
  // Discard the last message first. Discarding the head of a backlog releases the next message, which could then play
  // before it is discarded.
  const backwards = engine.ports.settings.fifo;
  const rule: Rule = (current, context) => discardByCommand(current, { ...what, erase }, context);
  const onReceipt: Command['onReceipt'] = erase
    ? (receipt, context) => eraseReceipt(receipt, what, context)
    : undefined;
  // Only in a conversation does a discard release other messages.
  const isOff = engine.ports.settings.fifo && !(await readSwitch(engine)).on;
  const report = await applyToAll(engine, selection, { rule, onReceipt, backwards }, options);
  return isOff && report.done > 0 ? { ...report, queueOff: true } : report;
}

interface Command extends Pick<CommandOptions, 'onReceipt'> {
  readonly rule: Rule;
  /** Whether the command makes messages play again. */
  readonly replays?: boolean;
  /** Whether to start with the message that was sent last. */
  readonly backwards?: boolean;
  readonly onChanged?: (item: MessageItem) => void;
}

async function applyToAll(
  engine: Engine,
  selection: Selection,
  { rule, onReceipt, replays, backwards, onChanged }: Command,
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
    const { id, seen } = named(selection);
    const outcome = apply({ id, seen });
    // For a single id a refusal is thrown. A message that has changed is reported as skipped, as in a bulk command.
    await outcome.catch((error: unknown) => {
      if (!(error instanceof ChangedError)) throw error;
    });
    await bulk.take({ id }, () => outcome);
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
    copiesLeft: await tidyDeadQueue(engine, options),
  };
}

type Target = Pick<Picked, 'id' | 'conversation' | 'seen'>;

/** A limit always selects the messages that were sent first. This yields those in reverse. */
async function* firstReversed(tasks: AsyncIterable<Target>, limit: number): AsyncGenerator<Target> {
  const first: Target[] = [];
  for await (const { id, conversation, seen } of tasks) if (first.push({ id, conversation, seen }) === limit) break;
  yield* first.reverse();
}

/**
 * SQS cannot delete by id, so removing a few stale copies means reading the whole queue. If it is long, the supervisor
 * does it.
 */
const worthWaitingFor = (stale: number, dead: number) => dead <= 1000 + 20 * stale;
const TRIES_WHILE_BUSY = 3;

/** Resolves to the number of stale copies that it leaves to the supervisor. */
export async function tidyDeadQueue(engine: Engine, { dryRun, signal }: BulkOptions): Promise<number> {
  const { store, clock } = engine.ports;
  let left = 0;
  try {
    const { staleCopies, dead } = await store.counts();
    left = Math.max(staleCopies, 0);
    if (left === 0 || dryRun || !worthWaitingFor(left, dead)) return left;
    for (let tries = 1; tries <= TRIES_WHILE_BUSY && !signal?.aborted; tries++) {
      const { busy } = await sweepDeadQueue(engine, clock.now() + 5 * SECOND + 10 * left, signal);
      if (!busy) break;
      await pause(clock, SECOND, signal);
    }
    return Math.max((await store.counts()).staleCopies, 0);
  } catch {
    // The command itself has succeeded. The caller's role may not be allowed to read the dead queue.
    return left;
  }
}
