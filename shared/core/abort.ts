import { announce, type Case, type Moment, SYSTEM } from './decision.ts';
import { die } from './endings.ts';
import type { FailureKind } from './events.ts';
import type { MessageRecord, QueueSwitch } from './items.ts';
import { nextRung, waitBefore } from './ladder.ts';
import { LIMITS } from './limits.ts';
import { rollbacksOf, turnOff } from './queue-switch.ts';
import { brief, headline, type Reason } from './reason.ts';
import { about, remember, schedule } from './record.ts';
import { queueName } from './settings.ts';

/** A failure that is the message's own, and so is charged to it. */
export interface Abort {
  readonly cause: 'error' | 'rejection' | 'timeout' | 'crash';
  readonly reason: Reason;
  readonly retryAfterMs?: number | undefined;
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
export interface AbortContext {
  readonly queueSwitch: QueueSwitch;
  readonly hasBeforeMove: boolean;
}

/** Charges one attempt, and decides what comes next. */
export function abort(current: Case, failure: Abort, context: AbortContext, moment: Moment): Case {
  const next = nextAttempt(current.message, failure, moment);
  const charged = charge(current, failure, next?.dueAt, moment);
  if (!next) return leaveLadder(charged, failure.cause === 'rejection' ? 'rejected' : 'exhausted', moment);
  return moment.settings.poisonMessages === 'disable-queue'
    ? rollBack(charged, failure, next, context.queueSwitch, moment)
    : climb(charged, failure, next, context.hasBeforeMove, moment);
}

type NextAttempt = Pick<MessageRecord, 'rung' | 'dueAt'>;

function nextAttempt(message: MessageRecord, failure: Abort, moment: Moment): NextAttempt | undefined {
  const { settings, now, random } = moment;
  if (failure.cause === 'rejection') return undefined;
  const { ladder, poisonMessages } = settings;
  const rung =
    poisonMessages === 'disable-queue' ? 'input' : nextRung(ladder, message.rung, message.attemptsOnRung + 1);
  return rung === undefined ? undefined : { rung, dueAt: now + waitBefore(ladder, rung, random, failure.retryAfterMs) };
}

function charge(current: Case, { cause, reason }: Abort, nextAttemptAt: number | undefined, moment: Moment): Case {
  const { message } = current;
  const attempts = message.attempts + 1;
  const charged = remember(
    {
      ...message,
      attempts,
      error: reason,
      suspect: cause === 'crash' || cause === 'timeout' ? message.suspect : undefined,
      uncertain: cause === 'crash' || cause === 'timeout' || message.uncertain,
    },
    { type: 'aborted', at: moment.now, attempt: attempts, queue: message.rung, error: brief(reason) },
  );
  const fields = { ...about(charged, moment), error: headline(reason), nextAttemptAt };
  return { ...current, message: announce(charged, 'Transaction Aborted', fields, moment) };
}

/** COM+'s rule: so many attempts on each queue, and then on to the next. */
function climb(current: Case, failure: Abort, next: NextAttempt, hasBeforeMove: boolean, moment: Moment): Case {
  const { settings, now } = moment;
  const { message } = current;
  const { rung, dueAt } = next;
  if (rung === message.rung) return schedule(current, { dueAt, attemptsOnRung: message.attemptsOnRung + 1 }, moment);

  const moved = announce(
    remember(message, { type: 'moved', at: now, from: message.rung, to: rung }),
    'Message Moved',
    { ...about(message, moment), to: queueName(settings.application, rung), error: headline(failure.reason) },
    moment,
  );
  // The hook is a step of its own, so that the abort is safely stored before any more user code runs.
  const errand = hasBeforeMove
    ? ({ type: 'beforeMove', from: message.rung, tries: 0, dueAt: now } as const)
    : undefined;
  return schedule({ ...current, message: moved }, { rung, attemptsOnRung: 0, dueAt, errand }, moment);
}

/** Service Broker's rule: the message stays where it is, and its fifth rollback turns the queue off. */
function rollBack(current: Case, failure: Abort, retry: NextAttempt, queueSwitch: QueueSwitch, moment: Moment): Case {
  const rollbacks = rollbacksOf(current.message, queueSwitch) + 1;
  const next = schedule(current, { ...retry, attemptsOnRung: rollbacks, epoch: queueSwitch.epoch }, moment);
  if (rollbacks < LIMITS.rollbacksBeforeDisabling || !queueSwitch.on) return next;

  const { from: _, ...culprit } = about(next.message, moment);
  const reason = `One message was rolled back ${rollbacks} times.`;
  const order = { ...culprit, error: headline(failure.reason), by: SYSTEM, reason };
  return { ...next, queueSwitch: turnOff(queueSwitch, order, moment) };
}

function leaveLadder(current: Case, verdict: FailureKind, moment: Moment): Case {
  // A rejection after a timeout may only mean that the attempt which timed out went through.
  const kind = current.message.uncertain ? 'outcome-unknown' : verdict;
  if (!moment.settings.exceptionClass) return die(current, kind, {}, moment);
  return schedule(current, { errand: { type: 'compensate', kind, tries: 0, dueAt: moment.now } }, moment);
}
