import { schedule } from '../core/lifecycle/tickets.ts';
import type { MessageRecord } from '../core/model/items.ts';
import { LIMITS } from '../core/model/limits.ts';
import type { Reason } from '../core/model/reason.ts';
import type { Abort } from '../core/retry/abort.ts';
import { abort } from '../core/retry/abort.ts';
import { defer, mayDefer } from '../core/retry/defer.ts';
import { MASTER_COPY } from '../core/retry/queue-switch.ts';
import { keys } from '../core/table/keys.ts';
import { guardedBy } from '../core/table/reads.ts';
import type { OutcomeReport } from './api/options.ts';
import { failProbe } from './circuit/probe.ts';
import { versionAttributeOf } from './handlers.ts';
import type { MessageRun } from './message-run.ts';
import type { Progress } from './progress.ts';
import { NO_TIME, REGROUPED } from './progress.ts';
import type { Ran } from './ran.ts';

/** Stores a failed attempt: counted, or as a wait if the error has asked for that. */
export async function storeFailure(run: MessageRun, failure: Abort, ran?: Ran): Promise<Progress> {
  if (run.isProbe) return failProbe(run, failure);
  const { unit, batch, handlers } = run.lane;
  if (batch.ports.settings.poisonMessages === 'disable-queue') await unit.reload([keys.switch(MASTER_COPY)]);

  const hasBeforeMove = handlers.beforeMove !== undefined;
  // A rejection is final, so it must not rest on a read that no longer holds.
  const writes = failure.cause === 'rejection' && ran ? guardedBy(ran.reads, [], versionAttributeOf(handlers)) : [];
  const outcome = await run.change(
    run.onRecord((current, context) => ({
      ...(failure.uncounted && mayDefer(current.message, context.now)
        ? defer(current, failure, context)
        : abort(current, failure, { queueSwitch: unit.queueSwitch(), hasBeforeMove }, context)),
      writes,
    })),
    ran && { writesAtStart: ran.writesAtStart, lateCall: () => undefined },
  );
  if (!unit.queueSwitch().on) batch.noteTurnedOff();
  if (ran && outcome.status === 'outdated') return loseRace(run, ran, undefined);
  if (ran && outcome.status === 'failed') return loseRace(run, ran, outcome.reason);
  if (outcome.status !== 'committed') return 'again';
  batch.circuits.noteFailure(run, failure);
  if (ran) batch.outcomes.report(outcomeIn(run.record), ran);
  return 'done';
}

function outcomeIn(record: MessageRecord | undefined): OutcomeReport['outcome'] {
  if (record?.status === 'dead') return 'dead';
  if (record?.pendingHook?.type === 'compensate') return 'compensating';
  return record?.deferredSince === undefined ? 'aborted' : 'deferred';
}

/**
 * The handler runs again, uncounted. Only losses to other processes add up to an attempt: among the messages of one
 * batch, each loss is another's win.
 */
export async function loseRace(run: MessageRun, ran: Ran, reason: Reason | undefined): Promise<Progress> {
  const { races, ports } = run.lane.batch;
  run.race = { reads: ran.reads, durationMs: ports.clock.now() - ran.startedAt };
  if (!reason) return run.lane.regroup && !run.holdsClaim && run.earlierFailures.length === 0 ? REGROUPED : 'again';
  races.noteLostToOthers();
  if (++run.reruns + (run.record?.reruns ?? 0) < LIMITS.rerunsPerAttempt) return 'again';
  const lost = { ...reason, message: `It has lost ${LIMITS.rerunsPerAttempt} races in a row. ${reason.message}` };
  return storeFailure(run, { cause: 'error', reason: lost }, { ...ran, error: errorOf(lost) });
}

/** There is no time for another run. The count of lost races is stored, or a slow handler would never reach the limit. */
export async function keepReruns(run: MessageRun): Promise<Progress> {
  if (run.reruns === 0 || run.isProbe) return NO_TIME;
  return run.conclude((current, context) => {
    const reruns = (current.message.reruns ?? 0) + run.reruns;
    return schedule({ ...current, message: { ...current.message, reruns } }, { dueAt: context.now }, context);
  });
}

export const errorOf = ({ name, message }: Reason): Error => Object.assign(new Error(message), { name });
