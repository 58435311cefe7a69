import { suspect } from '../core/lifecycle/claims.ts';
import { commitArrival, commitRecord, NO_WORK, type Outgoing, type Work } from '../core/lifecycle/commit.ts';
import { type Arrival, ownIdOf } from '../core/message/arrival.ts';
import { dieOfIdConflict, isIdConflictOverruled, isSameMessage, overruledIdOf } from '../core/message/identity.ts';
import { SYSTEM } from '../core/model/decision.ts';
import { UnplayableError } from '../core/model/errors.ts';
import { type Reason, reasonFor } from '../core/model/reason.ts';
import { die, discard } from '../core/retry/endings.ts';
import { keys } from '../core/table/keys.ts';
import type { HandlerRun } from '../engine/committer.ts';
import { deliver, expectSent } from '../engine/effects.ts';
import { dispatch } from './dispatch.ts';
import { loadArrival } from './load-arrival.ts';
import type { MessageRun } from './message-run.ts';
import { playInTransaction } from './playback.ts';
import type { Progress } from './progress.ts';
import { NO_TIME } from './progress.ts';

/** Runs a message's handler once. It commits what the handler staged, or counts the failed attempt. */
export async function attempt(run: MessageRun): Promise<Progress> {
  const { message } = run.startedIn;
  const record = message?.type === 'record' ? message : undefined;
  // A record keeps the payload that came first, which a later copy with the same id need not match.
  const delivered = run.trigger.arrival;
  const isStored = record && (record.original || record.origin.sqsMessageId !== delivered?.origin.sqsMessageId);
  const arrival = isStored ? await loadArrival(run.lane, record) : delivered;
  if (!arrival) return 'again';

  if (record?.destination) {
    const { id, ...to } = record.destination;
    return sendAgain(run, arrival, { id, to, payload: arrival.payload });
  }
  return arrival.identified ? play(run, arrival, undefined) : playUnderOwnId(run, arrival);
}

/**
 * A stored, imported or edited message may be kept under another id than its content gives it. That id is checked too,
 * so that the message still commits only once.
 */
async function playUnderOwnId(run: MessageRun, arrival: Arrival): Promise<Progress> {
  const id = ownIdOf(arrival, run.lane.handlers.idempotencyKey);
  if (id instanceof UnplayableError) return dieUnplayable(run, reasonFor(id));
  if (id === undefined || id === arrival.id) return play(run, arrival, undefined);

  return playAs(id, run, arrival);
}

async function playAs(id: string, run: MessageRun, arrival: Arrival): Promise<Progress> {
  const { unit } = run.lane;
  await unit.reload([keys.message(id)]);
  const other = unit.message(id);
  if (!other) return play(run, arrival, { id, fingerprint: arrival.fingerprint() });
  if (!isSameMessage(other, arrival)) {
    return isIdConflictOverruled(run.startedIn.message)
      ? playAs(overruledIdOf(id, arrival), run, arrival)
      : run.conclude((current, context) => dieOfIdConflict(current, id, context));
  }
  if (other.status === 'committed') return commit(run, arrival, NO_WORK);
  const reason = `It is a duplicate of ${JSON.stringify(id)}, which is ${other.status}.`;
  return run.conclude((current, context) => discard(current, { by: SYSTEM, reason }, context));
}

async function play(run: MessageRun, arrival: Arrival, alias: Work['alias']): Promise<Progress> {
  const { batch, handlers } = run.lane;
  const obstacle = await run.whyNotStart(batch.ports.settings.handlerTimeoutMs);
  if (obstacle) return obstacle;
  const writesAtStart = batch.engine.committer.writeCount;
  const playback = await playInTransaction(batch, arrival, run.startedIn, (tx) => dispatch(handlers, arrival, tx));
  run.releasePermit();
  if (playback.status === 'played')
    return commit(run, arrival, { alias, ...playback.work }, { writesAtStart, lateCall: playback.lateCall });
  if (playback.status === 'unplayable') return dieUnplayable(run, playback.reason);

  const { message } = run.startedIn;
  if (!playback.stalled || (message?.type === 'record' && message.suspect)) return run.abort(playback.abort);
  // Another handler may have blocked the event loop, so the timeout is not counted until this one has run alone.
  await run.conclude(suspect);
  return 'again';
}

/** Retries an undeliverable message. It is sent before the commit, so if refused again it keeps its id and position. */
async function sendAgain(run: MessageRun, arrival: Arrival, send: Outgoing): Promise<Progress> {
  const { batch } = run.lane;
  if (!batch.hasTimeFor(batch.ports.settings.handlerTimeoutMs)) return NO_TIME;
  const result = await deliver(batch.engine, send);
  if (result.status === 'refused') {
    return run.conclude((current, context) => die(current, 'undeliverable', { error: result.reason }, context));
  }
  expectSent('A message was not sent', result);
  return commit(run, arrival, NO_WORK);
}

async function commit(run: MessageRun, arrival: Arrival, work: Work, handlerRun?: HandlerRun): Promise<Progress> {
  const outcome = await run.change(({ message, conversation }, context) => {
    if (run.lane.unit.message(work.alias?.id)) return undefined;
    return message?.type === 'record'
      ? commitRecord({ message, conversation }, work, context)
      : commitArrival(arrival, conversation, work, context);
  }, handlerRun);
  if (outcome.status === 'failed') return run.abort({ cause: 'error', reason: outcome.reason });
  if (outcome.status === 'outdated') run.competesInBatch = true;
  return outcome.status === 'committed' ? 'done' : 'again';
}

const dieUnplayable = (run: MessageRun, error: Reason) =>
  run.conclude((current, context) => die(current, 'unplayable', { error }, context));
