import { createHash } from 'node:crypto';
import { pMapIterable, pMapSkip } from 'p-map';
import { editByCommand, move } from '../core/lifecycle/commands.ts';
import { digestOf, type Payload } from '../core/message/message.ts';
import { InvalidInputError } from '../core/model/errors.ts';
import type { MessageItem, MessageRecord } from '../core/model/items.ts';
import { keys } from '../core/table/keys.ts';
import type { Engine } from '../engine/engine.ts';
import { InfrastructureError } from '../engine/faults.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';
import { Bulk, type BulkOptions, type Task } from './bulk.ts';
import { applyCommand, type Rule } from './commands.ts';
import { READ_AHEAD } from './export.ts';
import { isSamePayload } from './messages.ts';
import { type CommandReport, tidyDeadQueue } from './mover.ts';
import {
  checkDraft,
  type Draft,
  givenIdOf,
  idIsTaken,
  isCopyOf,
  matchesReceipt,
  payloadOf,
  underId,
} from './rules/resend.ts';
import { ChangedError, checkUnchanged, entriesSince, revisionOf } from './seen.ts';

/** `label` says where a draft came from, such as "Line 7", for the error that names it. */
type Labelled = Draft & { readonly label?: string | undefined };

/**
 * The messages to send. They are read twice: once to check them all, and once to send. Pass a function to stream them.
 */
export type Drafts = readonly Labelled[] | (() => AsyncIterable<Labelled> | Iterable<Labelled>);

export interface SendOptions extends BulkOptions {
  /** Sends each as a new message, even if it has been played before. */
  readonly newIds?: boolean | undefined;
  /** Called with their number once all have been checked, before any is sent. */
  readonly onChecked?: ((count: number) => void) | undefined;
}

/** `done` is the sum of `sent`, `replayed` and `editedInPlace`. `skipped` are finished or under way already. */
export interface SendReport extends CommandReport {
  readonly sent: number;
  /** Messages that were dead or discarded here, and were replayed. */
  readonly replayed: number;
  /** Those of `replayed` that had been changed since their export. */
  readonly edited: number;
  /** Waiting or parked messages that were edited because their export had been changed. They keep their position. */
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
  const { count, digest } = await checkAll(read(), settings.fifo, newIds);
  options.onChecked?.(count);

  // The same input gets the same ids, so a send that was cut short can simply be run again.
  const prefix = newIds ? chance.token() : digest;
  async function* tasks(): AsyncGenerator<SendTask> {
    let index = 0;
    for await (const draft of read()) {
      if (index++ === options.limit) return;
      const given = newIds ? undefined : givenIdOf(draft);
      yield {
        id: given ?? `${prefix}-${index}`,
        isIdOurs: given === undefined,
        index,
        conversation: draft.conversation,
        draft,
      };
    }
  }
  const counts = { sent: 0, replayed: 0, edited: 0, editedInPlace: 0 };
  async function work(task: SendTask) {
    const outcome = await sendOne(engine, task, by, options);
    if (outcome === 'edited') counts.replayed++;
    if (outcome) counts[outcome]++;
    return outcome !== undefined;
  }

  // A replay releases the messages that are parked behind it, so those must have their corrections first.
  const takenFirst = new Set<number>();
  async function* parked() {
    for await (const task of pMapIterable(tasks(), (task) => ifParked(engine, task), { concurrency: READ_AHEAD })) {
      if ('thrown' in task) throw task.thrown;
      takenFirst.add(task.index);
      yield task;
    }
  }
  async function* others() {
    for await (const task of tasks()) if (!takenFirst.has(task.index)) yield task;
  }
  if (settings.fifo) await bulk.run(parked(), work);
  const report = await bulk.run(others(), work);
  return { ...report, ...counts, copiesLeft: counts.replayed > 0 ? await tidyDeadQueue(engine, options) : 0 };
}

interface SendTask extends Task {
  readonly draft: Draft;
  readonly index: number;
  /** The id was derived from the whole input, so a stored message with that id is this same message. */
  readonly isIdOurs: boolean;
}

/** An error is returned as a value and thrown when the loop reaches it, so that it is never an unhandled rejection. */
async function ifParked(engine: Engine, task: SendTask) {
  if (task.isIdOurs || task.draft.digest === undefined) return pMapSkip;
  const unit = new UnitOfWork(engine);
  return unit.load([keys.message(task.id)]).then(
    () => (unit.message(task.id)?.status === 'parked' ? task : pMapSkip),
    (thrown: unknown) => ({ thrown }),
  );
}

async function checkAll(drafts: AsyncIterable<Labelled> | Iterable<Labelled>, fifo: boolean, newIds = false) {
  const hash = createHash('sha256');
  const digestsById = new Map<string, string>();
  let count = 0;
  for await (const draft of drafts) {
    count++;
    try {
      checkDraft(draft, fifo);
      if (!newIds) checkUnique(draft, digestsById);
    } catch (error) {
      if (!(error instanceof InvalidInputError)) throw error;
      throw new InvalidInputError(`${draft.label ?? `Message ${count}`}: ${error.message} Nothing was sent.`);
    }
    hash.update(JSON.stringify([draft.id, draft.conversation, payloadOf(draft)]));
  }
  return { count, digest: hash.digest('hex').slice(0, 20) };
}

/** The player would take the second for a duplicate, and drop it. */
function checkUnique(draft: Draft, digestsById: Map<string, string>): void {
  const id = givenIdOf(draft);
  if (id === undefined) return;
  const digest = digestOf(JSON.stringify([draft.conversation, payloadOf(draft)]));
  if ((digestsById.get(id) ?? digest) !== digest) {
    throw new InvalidInputError(`An earlier, different message has its id, ${JSON.stringify(id)}. Give each its own.`);
  }
  digestsById.set(id, digest);
}

const canComeBack = ({ status }: MessageRecord) => status === 'dead' || status === 'discarded';

/** The player would silently drop most messages with a known id, so those are replayed, edited or reported here. */
async function sendOne(
  engine: Engine,
  task: SendTask,
  by: string,
  options: SendOptions,
): Promise<'sent' | 'replayed' | 'edited' | 'editedInPlace' | undefined> {
  const { id, draft, isIdOurs } = task;
  const { dryRun, newIds } = options;
  const unit = new UnitOfWork(engine);
  await unit.load([keys.message(id)]);
  const known = unit.message(id);
  if (!known) {
    if (!dryRun) await sendNew(engine, underId(draft, id, newIds), draft.conversation ?? digestOf(id));
    return 'sent';
  }
  const { conversation = draft.conversation } = known;
  if ((draft.conversation ?? conversation) !== conversation) throw idIsTaken(known, 'conversation');
  if (known.status === 'discarded') checkUnchanged(known, draft.revision);
  if (known.type === 'receipt') {
    if (isIdOurs || matchesReceipt(draft, known)) return undefined;
    throw idIsTaken(known, 'body');
  }

  const [payload, original] = await Promise.all(
    [known.payload, known.original ?? known.payload].map((ref) => unit.payload(keys.message(id), ref)),
  );
  if (!payload || !original) return sendOne(engine, task, by, options);
  const corrects =
    draft.digest === known.payload.digest &&
    !isSamePayload(payloadOf(draft), payload) &&
    !wasEditedSince(known, draft.revision);
  if (!corrects && !isCopyOf(draft, id, payload) && !isCopyOf(draft, id, original)) throw idIsTaken(known, 'body');
  const replays = canComeBack(known);
  if (!corrects && !replays) return undefined;

  const rule: Rule = (current, context) => {
    const corrected = corrects ? editByCommand(current, payloadOf(draft), by, context) : current;
    return replays ? move(corrected, 'input', by, context) : corrected;
  };
  try {
    await applyCommand(engine, id, rule, { seen: revisionOf(known), dryRun });
  } catch (error) {
    // It has changed since the read above, so all of this is decided again.
    if (error instanceof ChangedError) return sendOne(engine, task, by, options);
    throw error;
  }
  if (!replays) return 'editedInPlace';
  return corrects ? 'edited' : 'replayed';
}

/** An export's digest is of the body alone, so it does not show an edit of the attributes. */
const wasEditedSince = (message: MessageItem, revision: string | undefined) =>
  revision !== undefined && entriesSince(message, revision).some(({ type }) => type === 'edited');

async function sendNew(engine: Engine, payload: Payload, group: string): Promise<void> {
  const { settings, chance } = engine.ports;
  const fifo = settings.fifo ? { group, deduplicationId: chance.token() } : undefined;
  const result = await engine.send('input', { payload, fifo });
  if (result.status !== 'sent') throw new InfrastructureError('It was not sent', result.reason);
}
