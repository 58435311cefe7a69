import { describe, expect, test } from 'vitest';
import { abort } from '../../../../shared/core/retry/abort.ts';
import { blankSwitch } from '../../../../shared/core/retry/queue-switch.ts';
import { contextWith, NOW, record } from '../fixtures.ts';

const MINUTE = 60_000;
const LAST = { rung: 4, attemptsOnRung: 2 };

function fail(fields, { settings = {}, hasBeforeMove = false, ...failure } = {}) {
  return abort(
    { message: record(fields) },
    { cause: 'error', reason: { name: 'Error', message: 'No funds.' }, ...failure },
    { queueSwitch: { ...blankSwitch(0), epoch: 1 }, hasBeforeMove },
    contextWith(settings),
  );
}

const waiting = (rung, attemptsOnRung, waitMs) => ({ status: 'waiting', rung, attemptsOnRung, dueAt: NOW + waitMs });
const dead = (deathKind) => ({ status: 'dead', deathKind });

describe('on the ladder', () => {
  test.each([
    ['a first failure is retried at once', {}, {}, waiting('input', 1, 0)],
    ['a third failure moves to the first retry queue', { attemptsOnRung: 2 }, {}, waiting(0, 0, MINUTE)],
    ["a retry waits for its queue's delay", { rung: 2 }, {}, waiting(2, 1, 4 * MINUTE)],
    ['retryAfter lengthens the wait', { rung: 0 }, { retryAfterMs: 5 * MINUTE }, waiting(0, 1, 5 * MINUTE)],
    ['retryAfter cannot shorten it', { rung: 0 }, { retryAfterMs: 1 }, waiting(0, 1, MINUTE)],
    ['the last failure is dead', LAST, {}, dead('exhausted')],
    ['a rejection skips the retries', {}, { cause: 'rejection' }, dead('rejected')],
    ['a last timeout has an unknown outcome', LAST, { cause: 'timeout' }, dead('outcome-unknown')],
    ['so has a rejection after a timeout', { uncertain: true }, { cause: 'rejection' }, dead('outcome-unknown')],
    [
      'a move calls beforeMove without waiting',
      { attemptsOnRung: 2 },
      { hasBeforeMove: true },
      { ...waiting(0, 0, MINUTE), pendingHook: { type: 'beforeMove', from: 'input', dueAt: NOW } },
    ],
    [
      'an exception class comes before the dead queue',
      LAST,
      { settings: { exceptionClass: { timeoutMs: 1000 } } },
      { status: 'waiting', pendingHook: { type: 'compensate', kind: 'exhausted' } },
    ],
  ])('%s', (_, fields, failure, expected) => {
    expect(fail(fields, failure).message).toMatchObject({ attempts: 1, ...expected });
  });

  test.each([
    ['a retry', {}, ['Transaction Aborted', 'ticket']],
    ['a move', { attemptsOnRung: 2 }, ['Transaction Aborted', 'Message Moved', 'ticket']],
    ['a death', LAST, ['Transaction Aborted', 'Message Dead Lettered', 'dead-copy']],
  ])('%s puts its effects in the outbox', (_, fields, effects) => {
    expect(fail(fields).message.outbox.map(({ type, event }) => event?.['detail-type'] ?? type)).toEqual(effects);
  });
});

describe('under disable-queue', () => {
  test.each([
    ['a fourth rollback leaves the queue on', { epoch: 1, attemptsOnRung: 3 }, 4, []],
    ['a fifth turns it off', { epoch: 1, attemptsOnRung: 4 }, 5, [{ type: 'switch', on: false }]],
    ['enabling the queue starts the count again', { epoch: 0, attemptsOnRung: 5 }, 1, []],
  ])('%s', (_, fields, rollbacks, switches) => {
    const { message, others = [] } = fail(fields, { settings: { poisonMessages: 'disable-queue' } });
    expect(message).toMatchObject(waiting('input', rollbacks, 0));
    expect(others).toMatchObject(switches);
  });
});
