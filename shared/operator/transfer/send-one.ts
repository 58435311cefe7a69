import { editByCommand, move } from '../../core/lifecycle/commands.ts';
import { arrivalOf } from '../../core/message/arrival.ts';
import { digestOf, type Payload } from '../../core/message/message.ts';
import { OrderRefusedError } from '../../core/model/errors.ts';
import type { MessageItem } from '../../core/model/items.ts';
import { keys } from '../../core/table/keys.ts';
import { expectSent } from '../../engine/effects.ts';
import type { Engine } from '../../engine/engine.ts';
import { UnitOfWork } from '../../engine/unit-of-work.ts';
import type { BulkOptions, Task } from '../bulk/bulk.ts';
import { type Applied, applyCommand, type Rule } from '../commands/apply.ts';
import { already, done, hasChanged } from '../commands/result.ts';
import { ChangedError, checkUnchanged, entriesSince, revisionOf } from '../commands/seen.ts';
import { storeAndFlush } from '../commands/store.ts';
import { isReplayedOnlyIfAsked } from '../rules/filter.ts';
import { refuseIfDeadCopy } from '../rules/import.ts';
import {
  type Draft,
  idIsTaken,
  isCopyOf,
  isSamePayload,
  matchesReceipt,
  payloadOf,
  refuseIfPublication,
  underId,
  whyNoRoomForId,
} from '../rules/resend.ts';
import { restore } from '../rules/restore.ts';

export interface SendOptions extends BulkOptions {
  /** Sends each as a new message, with no steps, even if it has been played before. */
  readonly newIds?: boolean | undefined;
  /** Called with their number once all have been checked, before any is sent. */
  readonly onChecked?: ((count: number) => void) | undefined;
}

export interface SendTask extends Task {
  readonly draft: Draft;
  readonly index: number;
  /** The id was derived from the whole input, so a stored message with that id is this same message. */
  readonly isIdOurs: boolean;
  /** If it is new, it goes straight into the table and not through SQS. */
  readonly isStored: boolean;
  /** It was received from a queue, and not exported or written by hand. */
  readonly isReceived: boolean;
}

const isReplayable = ({ status }: MessageItem) => status === 'dead' || status === 'discarded';

/** The player would silently drop most messages with a known id, so those are replayed, edited or reported here. */
export async function sendOne(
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
    if (task.isReceived && !newIds) refuseIfDeadCopy(payloadOf(draft));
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
  if (isReplayable(known)) checkUnchanged(known, draft.revision);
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
  const replays = isReplayable(known);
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
  if (dryRun) return { ...done(), item: restore(arrival, draft, state.conversation, engine.ruleContext()).message };

  const write = unit.change(arrival, ({ message, conversation }, context) =>
    message ? undefined : restore(arrival, draft, conversation, context),
  );
  const applied = await storeAndFlush(unit, write, unit.keysOf(arrival), (isStored) => ({
    ...(isStored ? done() : already()),
    item: unit.message(id),
  }));
  return hasChanged(applied) ? applied : undefined;
}

async function sendNew(engine: Engine, payload: Payload, group: string): Promise<void> {
  const { settings, chance } = engine.ports;
  const fifo = settings.fifo ? { group, deduplicationId: chance.token() } : undefined;
  expectSent('It was not sent', await engine.send('input', { payload, fifo }));
}
