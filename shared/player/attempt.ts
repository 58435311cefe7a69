import { suspect } from '../core/lifecycle/claims.ts';
import { commitArrival, commitRecord } from '../core/lifecycle/commit.ts';
import { recordIn } from '../core/lifecycle/record.ts';
import { NO_WORK, type Outgoing, type Work } from '../core/lifecycle/work.ts';
import { type Arrival, ownIdOf } from '../core/message/arrival.ts';
import { dieOfIdConflict, isIdConflictOverruled, isSameMessage, overruledIdOf } from '../core/message/identity.ts';
import { SYSTEM } from '../core/model/decision.ts';
import { UnplayableError } from '../core/model/errors.ts';
import { type Reason, reasonFor } from '../core/model/reason.ts';
import { DEFAULT_RETRY_PAUSE_MS } from '../core/model/settings.ts';
import { mayRetryAtOnce } from '../core/retry/abort.ts';
import { die, discard } from '../core/retry/endings.ts';
import { giveUpSending } from '../core/retry/hooks.ts';
import { keys } from '../core/table/keys.ts';
import { deliver, expectSent } from '../engine/effects.ts';
import { sleep } from '../engine/retries.ts';
import { commitWork } from './commit-work.ts';
import { dispatch } from './dispatch.ts';
import { errorOf, keepReruns, loseRace, storeFailure } from './failure.ts';
import { mayWaitForGroup } from './grouping.ts';
import { loadArrival } from './load-arrival.ts';
import type { MessageRun } from './message-run.ts';
import type { Playback } from './playback.ts';
import { playInTransaction } from './playback.ts';
import type { Progress } from './progress.ts';
import { NO_TIME } from './progress.ts';
import type { Ran } from './ran.ts';

/** Runs a message's handler once. It commits what the handler staged, or counts the failed attempt. */
export async function attempt(run: MessageRun): Promise<Progress> {
  const record = recordIn(run.startedIn);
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

/** The input queue's attempts follow each other here where that is safe, and are stored in one write at the end. */
async function play(run: MessageRun, arrival: Arrival, alias: Work['alias']): Promise<Progress> {
  const { batch, handlers } = run.lane;
  const { clock, settings } = batch.ports;
  const { handlerTimeoutMs, retryPauseMs = DEFAULT_RETRY_PAUSE_MS } = settings;
  const obstacle = await run.whyNotStart(handlerTimeoutMs);
  if (obstacle) return obstacle === NO_TIME ? keepReruns(run) : obstacle;

  for (;;) {
    const playback = await playInTransaction(run, arrival, (tx) => dispatch(handlers, arrival, tx));
    const mayRetry =
      playback.status === 'aborted' &&
      !run.isProbe &&
      mayRetryAtOnce(run.record, run.earlierFailures.length, playback.abort, settings);
    if (mayRetry) {
      const at = clock.now();
      await sleep(clock, retryPauseMs);
      if (!(await run.whyNotStart(handlerTimeoutMs))) {
        run.earlierFailures = [...run.earlierFailures, { abort: playback.abort, at, ran: playback.ran }];
        continue;
      }
    }
    run.releasePermit();
    if (playback.status !== 'played') return fail(run, playback);
    return commit(run, arrival, alias ? { ...playback.work, alias } : playback.work, playback.ran);
  }
}

async function fail(run: MessageRun, playback: Exclude<Playback, { status: 'played' }>): Promise<Progress> {
  if (playback.status === 'overtaken') return 'again';
  if (playback.status === 'unplayable') return dieUnplayable(run, playback.reason, playback.ran);
  if (!playback.stalled || run.record?.suspect || run.isProbe) return storeFailure(run, playback.abort, playback.ran);
  // Another handler may have blocked the event loop, so the timeout is not counted until this one has run alone.
  await run.conclude(suspect);
  return 'again';
}

/** Retries an undeliverable message. It is sent before the commit, so if refused again it keeps its id and position. */
async function sendAgain(run: MessageRun, arrival: Arrival, send: Outgoing): Promise<Progress> {
  const { batch } = run.lane;
  if (!batch.hasTimeFor(batch.ports.settings.handlerTimeoutMs)) return NO_TIME;
  const result = await deliver(batch.engine, send);
  if (result.status === 'refused')
    return run.conclude((current, context) => giveUpSending(current, result.reason, context));
  expectSent('A message was not sent', result);
  return commit(run, arrival, NO_WORK);
}

async function commit(run: MessageRun, arrival: Arrival, work: Work, ran?: Ran): Promise<Progress> {
  const { unit, batch } = run.lane;
  const withRecord = run.onRecord((current, context) => commitRecord(current, work, context));
  const outcome = await commitWork(
    run,
    work,
    (state, context) => {
      if (unit.message(work.alias?.id)) return undefined;
      const needsRecord = state.message?.type === 'record' || run.earlierFailures.length > 0;
      return needsRecord ? withRecord(state, context) : commitArrival(arrival, state.conversation, work, context);
    },
    ran && mayWaitForGroup(run, work) ? { ...ran, mayWait: true } : ran,
  );
  if (outcome.status === 'failed') {
    return storeFailure(run, outcome.abort, ran && { ...ran, error: errorOf(outcome.abort.reason) });
  }
  if (outcome.status === 'lost-race' && ran) return loseRace(run, ran, outcome.reason);
  if (outcome.status !== 'committed') return 'again';
  if (ran) {
    unit.pending.whenStored(() => {
      batch.circuits.noteSuccess(run);
      batch.outcomes.report('committed', ran);
    });
  }
  return 'done';
}

async function dieUnplayable(run: MessageRun, error: Reason, ran?: Ran): Promise<Progress> {
  const progress = await run.conclude((current, context) => die(current, 'unplayable', { error }, context));
  if (progress === 'done' && ran) run.lane.batch.outcomes.report('dead', ran);
  return progress;
}

/** Tries one paused message. If it commits, whatever was down is back. */
export function probe(run: MessageRun): Promise<Progress> {
  run.isProbe = true;
  return attempt(run);
}
