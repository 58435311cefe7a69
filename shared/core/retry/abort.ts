import { appendHistory } from '../lifecycle/history.ts';
import { withError } from '../lifecycle/last-error.ts';
import { about } from '../lifecycle/record.ts';
import { schedule } from '../lifecycle/tickets.ts';
import { announce, type RecordChange, type RuleContext, SYSTEM } from '../model/decision.ts';
import type { FailureKind } from '../model/events.ts';
import type { MessageRecord, QueueSwitch } from '../model/items.ts';
import { LIMITS } from '../model/limits.ts';
import { brief, headline, type Reason } from '../model/reason.ts';
import type { Settings } from '../model/settings.ts';
import { queueName } from '../model/settings.ts';
import { die } from './endings.ts';
import { nextRung, waitBefore } from './ladder.ts';
import { rollbacksOf, turnOff } from './queue-switch.ts';

/** A failed attempt that is the message's own fault, and so is counted. */
export interface Abort {
  readonly cause: 'error' | 'rejection' | 'timeout' | 'crash';
  readonly reason: Reason;
  readonly retryAfterMs?: number | undefined;
  /** The handler has asked for this attempt not to count. */
  readonly uncounted?: boolean | undefined;
  /** The error does not say whether the attempt had its effect outside, as when a request timed out. */
  readonly uncertain?: boolean | undefined;
}

/** An attempt that failed earlier in this invocation, and is stored together with the outcome of the last. */
export interface EarlierFailure {
  readonly abort: Abort;
  readonly at: number;
}

/**
 * Whether the next attempt may follow in the same invocation, before this failure is stored. That saves a write and a
 * ticket, but only a plain error shows that the process is sound and that nothing is still running.
 */
export function mayRetryAtOnce(
  record: MessageRecord | undefined,
  earlier: number,
  failure: Abort,
  settings: Settings,
): boolean {
  const { rung = 'input', attemptsOnRung = 0, suspect } = record ?? {};
  const isPlain =
    failure.cause === 'error' &&
    failure.retryAfterMs === undefined &&
    !failure.uncertain &&
    !failure.uncounted &&
    !suspect;
  return (
    isPlain &&
    settings.poisonMessages === 'retry' &&
    nextRung(settings.ladder, rung, attemptsOnRung + earlier + 1) === 'input'
  );
}

export function countEarlier(
  current: RecordChange,
  failures: readonly EarlierFailure[],
  context: RuleContext,
): RecordChange {
  return failures.reduce((change, { abort: failure, at }) => {
    const counted = countAttempt(change, failure, at, { ...context, now: at });
    return { ...counted, message: { ...counted.message, attemptsOnRung: counted.message.attemptsOnRung + 1 } };
  }, current);
}

export const CRASH: Abort = {
  cause: 'crash',
  reason: {
    name: 'ProcessCrashed',
    message:
      'The process died while this message ran alone: it exited, ran out of memory or time, or left an unhandled rejection.',
  },
};

/** What an abort depends on beside the record. */
export interface AbortInputs {
  readonly queueSwitch: QueueSwitch;
  readonly hasBeforeMove: boolean;
}

/** Counts one failed attempt, and decides what comes next: a retry, the exception class or the dead queue. */
export function abort(current: RecordChange, failure: Abort, inputs: AbortInputs, context: RuleContext): RecordChange {
  const next = nextAttempt(current.message, failure, context);
  const counted = countAttempt(current, failure, next?.dueAt, context);
  if (!next) return leaveLadder(counted, failure.cause === 'rejection' ? 'rejected' : 'exhausted', context);
  return context.settings.poisonMessages === 'disable-queue'
    ? rollBack(counted, failure, next, inputs.queueSwitch, context)
    : climb(counted, failure, next, inputs.hasBeforeMove, context);
}

type NextAttempt = Pick<MessageRecord, 'rung' | 'dueAt'>;

function nextAttempt(message: MessageRecord, failure: Abort, context: RuleContext): NextAttempt | undefined {
  const { settings, now, random } = context;
  if (failure.cause === 'rejection') return undefined;
  const { ladder, poisonMessages } = settings;
  const rung =
    poisonMessages === 'disable-queue' ? 'input' : nextRung(ladder, message.rung, message.attemptsOnRung + 1);
  return rung === undefined ? undefined : { rung, dueAt: now + waitBefore(ladder, rung, random, failure.retryAfterMs) };
}

function countAttempt(
  current: RecordChange,
  { cause, reason, uncertain }: Abort,
  nextAttemptAt: number | undefined,
  context: RuleContext,
): RecordChange {
  const failed = withError(current, reason, context);
  const { message } = failed;
  const attempts = message.attempts + 1;
  const wasCutShort = cause === 'crash' || cause === 'timeout';
  const counted = appendHistory(
    {
      ...message,
      attempts,
      deferredSince: undefined,
      reruns: undefined,
      suspect: wasCutShort ? message.suspect : undefined,
      uncertain: wasCutShort || uncertain || message.uncertain,
    },
    { type: 'aborted', at: context.now, attempt: attempts, queue: message.rung, error: brief(reason) },
  );
  const fields = { ...about(counted, context), error: headline(reason), nextAttemptAt };
  return { ...failed, message: announce(counted, 'Transaction Aborted', fields, context) };
}

/** The default policy, from COM+: a fixed number of attempts on each queue, and then on to the next queue. */
function climb(
  current: RecordChange,
  failure: Abort,
  next: NextAttempt,
  hasBeforeMove: boolean,
  context: RuleContext,
): RecordChange {
  const { settings, now } = context;
  const { message } = current;
  const { rung, dueAt } = next;
  if (rung === message.rung) return schedule(current, { dueAt, attemptsOnRung: message.attemptsOnRung + 1 }, context);

  const moved = announce(
    appendHistory(message, { type: 'moved', at: now, from: message.rung, to: rung }),
    'Message Moved',
    { ...about(message, context), to: queueName(settings.application, rung), error: headline(failure.reason) },
    context,
  );
  // The hook gets a ticket of its own, so that the abort is safely stored before any more user code runs.
  const pendingHook = hasBeforeMove
    ? ({ type: 'beforeMove', from: message.rung, tries: 0, dueAt: now } as const)
    : undefined;
  return schedule({ ...current, message: moved }, { rung, attemptsOnRung: 0, dueAt, pendingHook }, context);
}

/** The `disable-queue` policy, from Service Broker: the message stays, and its fifth rollback disables the queue. */
function rollBack(
  current: RecordChange,
  failure: Abort,
  retry: NextAttempt,
  queueSwitch: QueueSwitch,
  context: RuleContext,
): RecordChange {
  const rollbacks = rollbacksOf(current.message, queueSwitch) + 1;
  const next = schedule(current, { ...retry, attemptsOnRung: rollbacks, epoch: queueSwitch.epoch }, context);
  if (rollbacks < LIMITS.rollbacksBeforeDisabling || !queueSwitch.on) return next;

  const { from: _, ...culprit } = about(next.message, context);
  const reason = `One message was rolled back ${rollbacks} times.`;
  const fields = { ...culprit, error: headline(failure.reason), by: SYSTEM, reason };
  return { ...next, others: [turnOff(queueSwitch, fields, context)] };
}

function leaveLadder(current: RecordChange, outcome: FailureKind, context: RuleContext): RecordChange {
  // An attempt that timed out may have succeeded outside, and a later rejection may only be the result of that.
  const kind = current.message.uncertain ? 'outcome-unknown' : outcome;
  if (!context.settings.exceptionClass) return die(current, kind, {}, context);
  return schedule(current, { pendingHook: { type: 'compensate', kind, tries: 0, dueAt: context.now } }, context);
}
