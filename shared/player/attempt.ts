import { suspect } from '../core/lifecycle/claims.ts';
import { commitArrival, commitRecord, NO_WORK, type Outgoing, type Work } from '../core/lifecycle/commit.ts';
import { type Arrival, ownIdOf } from '../core/message/arrival.ts';
import { dieOfIdConflict, isIdConflictOverruled, isSameMessage } from '../core/message/identity.ts';
import { SYSTEM } from '../core/model/decision.ts';
import { UnplayableError } from '../core/model/errors.ts';
import { type Reason, reasonFor } from '../core/model/reason.ts';
import { die, discard } from '../core/retry/endings.ts';
import { keys } from '../core/table/keys.ts';
import type { HandlerRun } from '../engine/committer.ts';
import { deliver, expectSent } from '../engine/effects.ts';
import { dispatch } from './dispatch.ts';
import { loadArrival } from './load-arrival.ts';
import type { MessageRun, Progress } from './message-run.ts';
import { playInTransaction } from './playback.ts';

/** Plays a message once, and commits what it staged or charges it with the failure. */
export async function attempt(run: MessageRun): Promise<Progress> {
  const { message } = run.startedIn;
  const record = message?.type === 'record' ? message : undefined;
  // A record keeps the payload that came first, which a later copy with the same id need not match.
  const inHand = run.trigger.arrival;
  const isStored = record && (record.original || record.origin.sqsMessageId !== inHand?.origin.sqsMessageId);
  const arrival = isStored ? await loadArrival(run.lane, record) : inHand;
  if (!arrival) return 'again';

  if (record?.destination) {
    const { id, ...to } = record.destination;
    return sendAgain(run, arrival, { id, to, payload: arrival.payload });
  }
  return arrival.identified ? play(run, arrival, undefined) : playUnderOwnId(run, arrival);
}

/** A stored, imported or edited message may go by another id than its content gives it, and still commits only once. */
async function playUnderOwnId(run: MessageRun, arrival: Arrival): Promise<Progress> {
  const { unit, handlers } = run.lane;
  const id = ownIdOf(arrival, handlers.idempotencyKey);
  if (id instanceof UnplayableError) return dieUnplayable(run, reasonFor(id));
  if (id === undefined || id === arrival.id) return play(run, arrival, undefined);

  await unit.reload([keys.message(id)]);
  const other = unit.message(id);
  if (!other) return play(run, arrival, { id, fingerprint: arrival.fingerprint() });
  if (isIdConflictOverruled(run.startedIn.message)) return play(run, arrival, undefined);
  if (!isSameMessage(other, arrival)) return run.conclude((current, context) => dieOfIdConflict(current, id, context));
  if (other.status === 'committed') return commit(run, arrival, NO_WORK);
  const reason = `It is a duplicate of ${JSON.stringify(id)}, which is ${other.status}.`;
  return run.conclude((current, context) => discard(current, { by: SYSTEM, reason }, context));
}

async function play(run: MessageRun, arrival: Arrival, alias: Work['alias']): Promise<Progress> {
  const { batch, handlers } = run.lane;
  let playedAt: number | undefined;
  const playback = await batch.runner.withPermit(async () => {
    if (!batch.hasTimeFor(batch.ports.settings.handlerTimeoutMs)) return undefined;
    playedAt = batch.engine.committer.progress;
    return playInTransaction(batch, arrival, run.startedIn, (tx) => dispatch(handlers, arrival, tx));
  });
  if (!playback) return 'no-time';
  if (playback.status === 'played')
    return commit(run, arrival, { alias, ...playback.work }, { playedAt, lateCall: playback.lateCall });
  if (playback.status === 'unplayable') return dieUnplayable(run, playback.reason);

  const { message } = run.startedIn;
  if (!playback.stalled || (message?.type === 'record' && message.suspect)) return run.abort(playback.abort);
  // A batch-mate may have hogged the processor. Running alone will show whose fault it was.
  await run.conclude(suspect);
  return 'again';
}

/** It is sent before it is committed, so that one which is refused again keeps its id and its place in line. */
async function sendAgain(run: MessageRun, arrival: Arrival, send: Outgoing): Promise<Progress> {
  const { batch } = run.lane;
  if (!batch.hasTimeFor(batch.ports.settings.handlerTimeoutMs)) return 'no-time';
  const result = await deliver(batch.engine, send);
  if (result.status === 'refused') {
    return run.conclude((current, context) => die(current, 'undeliverable', { error: result.reason }, context));
  }
  expectSent('A message was not sent', result);
  return commit(run, arrival, NO_WORK);
}

async function commit(run: MessageRun, arrival: Arrival, work: Work, origin?: HandlerRun): Promise<Progress> {
  const outcome = await run.change(({ message, conversation }, context) => {
    if (run.lane.unit.message(work.alias?.id)) return undefined;
    return message?.type === 'record'
      ? commitRecord({ message, conversation }, work, context)
      : commitArrival(arrival, conversation, work, context);
  }, origin);
  if (outcome.status === 'failed') return run.abort({ cause: 'error', reason: outcome.reason });
  if (outcome.status === 'outdated') run.competesInBatch = true;
  return outcome.status === 'committed' ? 'done' : 'again';
}

const dieUnplayable = (run: MessageRun, error: Reason) =>
  run.conclude((current, context) => die(current, 'unplayable', { error }, context));
