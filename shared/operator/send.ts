import { createHash } from 'node:crypto';
import { pMapIterable, pMapSkip } from 'p-map';
import { editByCommand, move } from '../core/lifecycle/commands.ts';
import { arrivalOf } from '../core/message/arrival.ts';
import { digestOf, type Payload } from '../core/message/message.ts';
import { InvalidInputError, OrderRefusedError } from '../core/model/errors.ts';
import type { MessageItem } from '../core/model/items.ts';
import { keys } from '../core/table/keys.ts';
import { flush } from '../engine/effects.ts';
import type { Engine } from '../engine/engine.ts';
import { InfrastructureError } from '../engine/faults.ts';
import { readSwitch } from '../engine/switch.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';
import { Bulk, type BulkOptions, type Task } from './bulk.ts';
import { type Applied, applyCommand, type Rule } from './commands.ts';
import { READ_AHEAD } from './export.ts';
import { isSamePayload } from './messages.ts';
import { type CommandReport, tidyDeadQueue } from './mover.ts';
import { afterStoring, done, hasChanged, storing } from './result.ts';
import { isReplayedOnlyIfAsked } from './rules/filter.ts';
import {
  checkDraft,
  type Draft,
  givenIdOf,
  identified,
  idIsTaken,
  isCopyOf,
  matchesReceipt,
  payloadOf,
  type ReceivedDraft,
  refuseIfPublication,
  underId,
  whyNoRoomForId,
} from './rules/resend.ts';
import { checkRestorable, needsRecord, restore } from './rules/restore.ts';
import { ChangedError, checkUnchanged, entriesSince, revisionOf } from './seen.ts';
import { StepNotes } from './steps.ts';

/** `label` says where a draft came from, such as "Line 7", for the error that names it. */
type Labelled = ReceivedDraft & { readonly label?: string | undefined };

/**
 * The messages to send. They are read twice: once to check them all, and once to send. Pass a function to stream them.
 */
export type Drafts = readonly Labelled[] | (() => AsyncIterable<Labelled> | Iterable<Labelled>);

export interface SendOptions extends BulkOptions {
  /** Sends each as a new message, with no steps, even if it has been played before. */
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
  const { count, digest, storedConversations } = await checkAll(read(), settings.fifo, clock.now(), newIds);
  options.onChecked?.(count);
  const { on } = await readSwitch(engine);

  // The same input gets the same ids, so a send that was cut short can simply be run again.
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
    return applied ?? outcome === 'sent';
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
  return {
    ...report,
    ...counts,
    ...steps.report,
    skipped: report.skipped - counts.leftOut,
    queueOff: !on,
    copiesLeft: counts.replayed > 0 ? await tidyDeadQueue(engine, options) : 0,
  };
}

interface SendTask extends Task {
  readonly draft: Draft;
  readonly index: number;
  /** The id was derived from the whole input, so a stored message with that id is this same message. */
  readonly isIdOurs: boolean;
  /** If it is new, it goes straight into the table and not through SQS. */
  readonly isStored: boolean;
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

async function checkAll(
  drafts: AsyncIterable<Labelled> | Iterable<Labelled>,
  fifo: boolean,
  now: number,
  newIds = false,
) {
  const hash = createHash('sha256');
  const digestsById = new Map<string, string>();
  // A message that is stored would overtake earlier ones that are sent, so its whole conversation is stored.
  const storedConversations = new Set<string>();
  let count = 0;
  for await (const written of drafts) {
    count++;
    try {
      const draft = identified(written, fifo);
      checkDraft(draft, fifo);
      checkRestorable(draft, now);
      if (needsRecord(draft) && draft.conversation !== undefined) storedConversations.add(draft.conversation);
      if (!newIds) checkUnique(draft, digestsById);
      if (!newIds) checkRoomForOurId(draft, count);
      hash.update(JSON.stringify([draft.id, draft.conversation, payloadOf(draft)]));
    } catch (error) {
      if (!(error instanceof InvalidInputError)) throw error;
      throw new InvalidInputError(`${written.label ?? `Message ${count}`}: ${error.message} Nothing was sent.`);
    }
  }
  return { count, storedConversations, digest: hash.digest('hex').slice(0, DIGEST_LENGTH) };
}

const DIGEST_LENGTH = 20;

/** A draft with an id of its own may only need a replay, so it is checked when it turns out to be new. */
function checkRoomForOurId(draft: Draft, index: number): void {
  const problem = givenIdOf(draft) === undefined && whyNoRoomForId(draft, `${'0'.repeat(DIGEST_LENGTH)}-${index}`);
  if (problem) throw new InvalidInputError(problem);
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

const canComeBack = ({ status }: MessageItem) => status === 'dead' || status === 'discarded';

/** The player would silently drop most messages with a known id, so those are replayed, edited or reported here. */
async function sendOne(
  engine: Engine,
  task: SendTask,
  by: string,
  options: SendOptions,
): Promise<{ outcome?: 'sent' | 'replayed' | 'edited' | 'editedInPlace' | 'leftOut'; applied?: Applied }> {
  const { id, draft, isIdOurs } = task;
  const { dryRun, newIds } = options;
  const unit = new UnitOfWork(engine);
  await unit.load([keys.message(id)]);
  const known = unit.message(id);
  if (!known) {
    refuseIfPublication(draft);
    if (task.isStored) {
      const applied = await storeNew(engine, task, by, options);
      return applied ? { outcome: 'sent', applied } : sendOne(engine, task, by, options);
    }
    const problem = !newIds && whyNoRoomForId(draft, id);
    if (problem) throw new OrderRefusedError(problem);
    if (!dryRun) await sendNew(engine, underId(draft, id, newIds), draft.conversation ?? digestOf(id));
    return { outcome: 'sent' };
  }
  const { conversation = draft.conversation } = known;
  if ((draft.conversation ?? conversation) !== conversation) throw idIsTaken(known, 'conversation');
  if (canComeBack(known)) checkUnchanged(known, draft.revision);
  if (known.type === 'receipt') {
    if (isIdOurs || matchesReceipt(draft, known)) return {};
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
  const isCopy = !corrects && (isCopyOf(draft, id, payload) || isCopyOf(draft, id, original));
  if (!isCopy) checkUnchanged(known, draft.revision);
  if (!corrects && !isCopy) throw idIsTaken(known, 'body');
  const replays = canComeBack(known);
  if (!corrects && !replays) return {};
  if (!corrects && isReplayedOnlyIfAsked(known.deathKind)) return { outcome: 'leftOut' };

  const rule: Rule = (current, context) => {
    const corrected = corrects ? editByCommand(current, payloadOf(draft), by, context) : current;
    return replays ? move(corrected, 'input', by, context) : corrected;
  };
  try {
    const applied = await applyCommand(engine, id, rule, { seen: revisionOf(known), dryRun });
    return { outcome: !replays ? 'editedInPlace' : corrects ? 'edited' : 'replayed', applied };
  } catch (error) {
    // It has changed since the read above, so all of this is decided again.
    if (error instanceof ChangedError) return sendOne(engine, task, by, options);
    throw error;
  }
}

/** An export's digest is of the body alone, so it does not show an edit of the attributes. */
const wasEditedSince = (message: MessageItem, revision: string | undefined) =>
  revision !== undefined && entriesSince(message, revision).some(({ type }) => type === 'edited');

/** Resolves to nothing if a message with its id has been stored meanwhile. */
async function storeNew(
  engine: Engine,
  { id, draft }: SendTask,
  by: string,
  { dryRun, newIds }: SendOptions,
): Promise<Applied | undefined> {
  const { settings, clock, chance } = engine.ports;
  const conversation = settings.fifo ? (draft.conversation ?? digestOf(id)) : undefined;
  // `by` is only a label, so it must not pass for a principal that a handler trusts.
  const origin = { sqsMessageId: chance.token(), sender: `operator:${by}`, sentAt: clock.now() };
  const arrival = { ...arrivalOf({ payload: underId(draft, id, newIds), origin, conversation }), id };
  const unit = new UnitOfWork(engine);
  const state = await unit.loadState(arrival);
  if (dryRun) return { ...done(''), item: restore(arrival, draft, state.conversation, engine.ruleContext()).message };

  const { status } = await storing(
    unit.change(arrival, (now, context) =>
      now.message ? undefined : restore(arrival, draft, now.conversation, context),
    ),
  );
  if (status !== 'committed') return undefined;
  const item = unit.message(id);
  return { ...(await afterStoring(() => flush(unit, unit.keysOf(arrival)).then(() => done('')))), item };
}

async function sendNew(engine: Engine, payload: Payload, group: string): Promise<void> {
  const { settings, chance } = engine.ports;
  const fifo = settings.fifo ? { group, deduplicationId: chance.token() } : undefined;
  const result = await engine.send('input', { payload, fifo });
  if (result.status !== 'sent') throw new InfrastructureError('It was not sent', result.reason);
}
