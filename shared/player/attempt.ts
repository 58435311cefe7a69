import { type Arrival, ownIdOf } from '../core/arrival.ts';
import { commitArrival, commitRecord, NO_WORK, type Outgoing, type Work } from '../core/commit.ts';
import { SYSTEM } from '../core/decision.ts';
import { die, discard } from '../core/endings.ts';
import { UnplayableError } from '../core/errors.ts';
import { dieOfIdConflict, isIdConflictOverruled, isSameMessage } from '../core/identity.ts';
import { keys } from '../core/layout.ts';
import { type Reason, reasonFor } from '../core/reason.ts';
import { suspect } from '../core/record.ts';
import type { HandlerRun } from '../engine/committer.ts';
import { deliver, expectSent } from '../engine/effects.ts';
import { dispatch, playInTransaction, recall } from './playback.ts';
import type { Run, RunResult } from './run.ts';

/** Plays a message once, and commits what it staged or charges it with the failure. */
export async function attempt(run: Run): Promise<RunResult> {
  const { message } = run.begunIn;
  const record = message?.type === 'record' ? message : undefined;
  // A record keeps the payload that came first, which a later copy with the same id need not match.
  const inHand = run.wake.arrival;
  const isStored = record && (record.original || record.origin.sqsMessageId !== inHand?.origin.sqsMessageId);
  const arrival = isStored ? await recall(run.scene, record) : inHand;
  if (!arrival) return 'again';

  if (record?.destination) {
    const { id, ...to } = record.destination;
    return sendAgain(run, arrival, { id, to, payload: arrival.payload });
  }
  return arrival.identified ? play(run, arrival, undefined) : playUnderOwnId(run, arrival);
}

/** A stored, imported or edited message may go by another id than its content gives it, and still commits only once. */
async function playUnderOwnId(run: Run, arrival: Arrival): Promise<RunResult> {
  const { view, handlers } = run.scene;
  const id = ownIdOf(arrival, handlers.idempotencyKey);
  if (id instanceof UnplayableError) return bury(run, reasonFor(id));
  if (id === undefined || id === arrival.id) return play(run, arrival, undefined);

  await view.reload([keys.message(id)]);
  const other = view.message(id);
  if (!other) return play(run, arrival, { id, fingerprint: arrival.fingerprint() });
  if (isIdConflictOverruled(run.begunIn.message)) return play(run, arrival, undefined);
  if (!isSameMessage(other, arrival)) return run.conclude((current, moment) => dieOfIdConflict(current, id, moment));
  if (other.status === 'committed') return commit(run, arrival, NO_WORK);
  const reason = `It is a duplicate of ${JSON.stringify(id)}, which is ${other.status}.`;
  return run.conclude((current, moment) => discard(current, { by: SYSTEM, reason }, moment));
}

async function play(run: Run, arrival: Arrival, alias: Work['alias']): Promise<RunResult> {
  const { batch, handlers } = run.scene;
  let playedAt: number | undefined;
  const playback = await batch.stage.withSlot(async () => {
    if (!batch.hasTimeFor(batch.ports.settings.handlerTimeoutMs)) return undefined;
    playedAt = batch.engine.committer.progress;
    return playInTransaction(batch, arrival, run.begunIn, (tx) => dispatch(handlers, arrival, tx));
  });
  if (!playback) return 'no-time';
  if (playback.status === 'played')
    return commit(run, arrival, { alias, ...playback.work }, { playedAt, lateCall: playback.lateCall });
  if (playback.status === 'unplayable') return bury(run, playback.reason);

  const { message } = run.begunIn;
  if (!playback.stalled || (message?.type === 'record' && message.suspect)) return run.abort(playback.abort);
  // A batch-mate may have hogged the processor. Running alone will show whose fault it was.
  await run.conclude(suspect);
  return 'again';
}

/** It is sent before it is committed, so that one which is refused again keeps its id and its place in line. */
async function sendAgain(run: Run, arrival: Arrival, send: Outgoing): Promise<RunResult> {
  const { batch } = run.scene;
  if (!batch.hasTimeFor(batch.ports.settings.handlerTimeoutMs)) return 'no-time';
  const result = await deliver(batch.engine, send);
  if (result.status === 'refused') {
    return run.conclude((current, moment) => die(current, 'undeliverable', { error: result.reason }, moment));
  }
  expectSent('A message was not sent', result);
  return commit(run, arrival, NO_WORK);
}

async function commit(run: Run, arrival: Arrival, work: Work, origin?: HandlerRun): Promise<RunResult> {
  const outcome = await run.decide(({ message, conversation }, moment) => {
    if (run.scene.view.message(work.alias?.id)) return undefined;
    return message?.type === 'record'
      ? commitRecord({ message, conversation }, work, moment)
      : commitArrival(arrival, conversation, work, moment);
  }, origin);
  if (outcome.status === 'failed') return run.abort({ cause: 'error', reason: outcome.reason });
  if (outcome.status === 'outdated') return 'outdated';
  return outcome.status === 'committed' ? 'concluded' : 'again';
}

const bury = (run: Run, error: Reason) =>
  run.conclude((current, moment) => die(current, 'unplayable', { error }, moment));
