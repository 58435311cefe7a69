import { pMapIterable, pMapSkip } from 'p-map';
import { keys } from '../../core/table/keys.ts';
import type { Engine } from '../../engine/engine.ts';
import { readSwitch } from '../../engine/switch.ts';
import { UnitOfWork } from '../../engine/unit-of-work.ts';
import { Bulk } from '../bulk/bulk.ts';
import { StepNotes } from '../bulk/step-notes.ts';
import type { CommandReport } from '../commands/apply-to-all.ts';
import { already, done, hasChanged } from '../commands/result.ts';
import { removeStaleCopies } from '../commands/stale-copies.ts';
import { PAYLOADS_PER_READ } from '../queries/read.ts';
import { givenIdOf, identified } from '../rules/resend.ts';
import { needsRecord } from '../rules/restore.ts';
import { checkDrafts, type LabelledDraft } from './check-drafts.ts';
import { type SendOptions, type SendTask, sendOne } from './send-one.ts';

/**
 * The messages to send. They are read twice: once to check them all, and once to send. Pass a function to stream them.
 */
export type Drafts = readonly LabelledDraft[] | (() => AsyncIterable<LabelledDraft> | Iterable<LabelledDraft>);

/** `done` is the sum of `sent`, `replayed` and `editedInPlace`. `skipped` are finished or under way already. */
export interface SendReport extends CommandReport {
  readonly sent: number;
  /** Messages that were dead or discarded here, and were replayed. */
  readonly replayed: number;
  /** Those of `replayed` that had been changed since their export. */
  readonly edited: number;
  /** Unfinished messages that were edited because their export had been changed. They keep their position. */
  readonly editedInPlace: number;
}

export async function sendDrafts(
  engine: Engine,
  drafts: Drafts,
  by: string,
  options: SendOptions,
): Promise<SendReport> {
  const { clock, chance, settings } = engine.ports;
  const { newIds } = options;
  const read = typeof drafts === 'function' ? drafts : () => drafts;
  const bulk = new Bulk(clock, options);
  const { count, digest, storedConversations } = await checkDrafts(read(), settings.fifo, clock.now(), newIds);
  options.onChecked?.(count);
  const { on } = await readSwitch(engine);

  // The same input gets the same ids, so a send that was interrupted can simply be run again.
  const prefix = newIds ? chance.token() : digest;
  async function* tasks(): AsyncGenerator<SendTask> {
    let index = 0;
    for await (const written of read()) {
      if (index++ === options.limit) return;
      const draft = { ...identified(written, settings.fifo), ...(newIds && { steps: undefined }) };
      const given = newIds ? undefined : givenIdOf(draft);
      yield {
        id: given ?? `${prefix}-${index}`,
        isIdOurs: given === undefined,
        isStored: needsRecord(draft) || storedConversations.has(draft.conversation ?? ''),
        isReceived: written.received !== undefined,
        index,
        conversation: draft.conversation,
        draft,
      };
    }
  }
  const counts = { sent: 0, replayed: 0, edited: 0, editedInPlace: 0, leftOut: 0 };
  const steps = new StepNotes();
  async function work(task: SendTask) {
    const { outcome, applied } = await sendOne(engine, task, by, options);
    if (outcome === 'edited') counts.replayed++;
    if (outcome) counts[outcome]++;
    if (applied && hasChanged(applied)) steps.add(applied.item);
    return applied ?? (outcome === 'sent' ? done() : already());
  }

  // A replay releases the messages that are parked behind it, so those must have their corrections first.
  const takenFirst = new Set<number>();
  async function* parked() {
    for await (const task of pMapIterable(tasks(), (task) => ifParked(engine, task), {
      concurrency: PAYLOADS_PER_READ,
    })) {
      takenFirst.add(task.index);
      yield task;
    }
  }
  async function* others() {
    for await (const task of tasks()) if (!takenFirst.has(task.index)) yield task;
  }
  if (settings.fifo) await bulk.run(parked(), work);
  const report = await bulk.run(others(), work);
  return {
    ...report,
    ...counts,
    ...steps.report,
    skipped: report.skipped - counts.leftOut,
    queueOff: !on,
    copiesLeft: counts.replayed > 0 ? await removeStaleCopies(engine, options) : 0,
  };
}

/** Only an exported message can be a correction of a parked one. */
async function ifParked(engine: Engine, task: SendTask) {
  if (task.isIdOurs || task.draft.digest === undefined) return pMapSkip;
  const unit = new UnitOfWork(engine);
  await unit.load([keys.message(task.id)]);
  return unit.message(task.id)?.status === 'parked' ? task : pMapSkip;
}
