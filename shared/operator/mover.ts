import { discardByCommand, eraseReceipt, move } from '../core/lifecycle/commands.ts';
import { InvalidInputError, OrderRefusedError } from '../core/model/errors.ts';
import { trimmed } from '../core/model/reason.ts';
import { queueName, type Rung, SECOND } from '../core/model/settings.ts';
import { hasRung } from '../core/retry/ladder.ts';
import type { Engine } from '../engine/engine.ts';
import { sweepDeadQueue } from '../engine/sweep.ts';
import { readSwitch } from '../engine/switch.ts';
import { Bulk, type BulkOptions, type Report } from './bulk.ts';
import { applyCommand, type CommandOptions, type Rule } from './commands.ts';
import { pause } from './pace.ts';
import { ChangedError } from './seen.ts';
import { isOne, named, type Picked, pickerFor, type Selection } from './selection.ts';

export interface CommandReport extends Report {
  /** Copies in the SQS dead queue whose message is no longer dead. The supervisor removes what is left. */
  readonly copiesLeft: number;
  /** After a replay or move: whether the queue was off, so that nothing plays yet. */
  readonly queueOff?: boolean;
  /** After a replay or move: how many of kind `id-conflict` or `out-of-order` it left, as nobody had asked for them. */
  readonly leftOut?: number;
}

export interface DiscardOptions extends BulkOptions {
  /** Kept in the history and announced, up to 1,000 characters. */
  readonly reason: string;
  /** Also removes the payload and the text of every error, for good. */
  readonly erase?: boolean | undefined;
}

export async function moveMessages(engine: Engine, selection: Selection, to: Rung, by: string, options: BulkOptions) {
  const { ladder, application } = engine.ports.settings;
  if (!hasRung(ladder, to)) {
    const rungs = ['input', ...ladder.retryQueues.map(({ queue }) => queue)].join(', ');
    throw new OrderRefusedError(`${queueName(application, to)} is not one of this ladder's queues. Use ${rungs}.`);
  }
  const { on } = await readSwitch(engine);
  const report = await applyToAll(
    engine,
    selection,
    { rule: (current, context) => move(current, to, by, context), replays: true },
    options,
  );
  return { ...report, queueOff: !on };
}

export async function discardMessages(engine: Engine, selection: Selection, by: string, options: DiscardOptions) {
  if (!options.reason?.trim()) throw new InvalidInputError('Give a reason for discarding.');
  const { erase } = options;
  const what = { by, reason: trimmed(options.reason, 1000) };
  // Discarding the head of a line releases the next message, which would then play before its own turn to be discarded.
  const backwards = engine.ports.settings.fifo;
  const rule: Rule = (current, context) => discardByCommand(current, { ...what, erase }, context);
  const onReceipt: Command['onReceipt'] = erase
    ? (receipt, context) => eraseReceipt(receipt, what, context)
    : undefined;
  return applyToAll(engine, selection, { rule, onReceipt, backwards }, options);
}

interface Command extends Pick<CommandOptions, 'onReceipt'> {
  readonly rule: Rule;
  /** It plays messages again. */
  readonly replays?: boolean;
  /** It takes the last sent first. */
  readonly backwards?: boolean;
}

async function applyToAll(
  engine: Engine,
  selection: Selection,
  { rule, onReceipt, replays, backwards }: Command,
  options: BulkOptions,
): Promise<CommandReport> {
  const { dryRun, limit } = options;
  const bulk = new Bulk(engine.ports.clock, options);
  let leftOut = 0;
  if (isOne(selection)) {
    const { id, seen } = named(selection);
    const outcome = applyCommand(engine, id, rule, { seen, onReceipt, dryRun });
    // A refusal is thrown, but a change is reported as it is for many.
    await outcome.catch((error: unknown) => {
      if (!(error instanceof ChangedError)) throw error;
    });
    await bulk.take({ id }, () => outcome);
  } else {
    const { pick, covers, leavesOut } = pickerFor(engine, selection);
    async function* wanted(newestFirst?: boolean) {
      for await (const picked of pick(newestFirst, limit)) {
        if (replays && leavesOut(picked)) leftOut++;
        else yield picked;
      }
    }
    const tasks = backwards && limit ? firstReversed(wanted(), limit) : wanted(backwards);
    await bulk.run<Target>(tasks, ({ id, seen }) =>
      applyCommand(engine, id, rule, { seen, covers, onReceipt, dryRun }),
    );
  }
  return { ...bulk.report, ...(replays && { leftOut }), copiesLeft: await tidyDeadQueue(engine, options) };
}

type Target = Pick<Picked, 'id' | 'conversation' | 'seen'>;

/** A limit means the first that were sent, in whichever direction they are then taken. */
async function* firstReversed(tasks: AsyncIterable<Target>, limit: number): AsyncGenerator<Target> {
  const first: Target[] = [];
  for await (const { id, conversation, seen } of tasks) if (first.push({ id, conversation, seen }) === limit) break;
  yield* first.reverse();
}

/** Finding a few stale copies among many means reading them all, which nobody should have to wait for. */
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
    // The order itself has succeeded, and a subscriber's role may not even read the dead queue.
    return left;
  }
}
