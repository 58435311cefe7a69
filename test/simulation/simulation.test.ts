import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { schedules } from './schedule.ts';
import { simulate } from './simulation.ts';

test('400 schedules of faults, crashes and commands keep every promise', async () => {
  const seen = new Set();
  const property = fc.property(schedules, async (schedule) => {
    for (const what of Object.keys((await simulate(schedule)).seen)) seen.add(what);
  });
  await fc.assert(property, { numRuns: 400, seed: 2027 });

  // Schedules that never reached a rule would say nothing about it.
  expect([...seen].sort()).toEqual([
    'aborted',
    'circuit closed',
    'circuit opened',
    'committed',
    'compensated',
    'counted crash',
    'deferred',
    'died',
    'discarded',
    'edited',
    'ended',
    'erased',
    'grouped',
    'hook-failed',
    'moved',
    'parked',
    'paused',
    'read',
    'running timer cancelled',
    'send committed',
    'send compensated',
    'send died',
    'send discarded',
    'send hook-failed',
    'send moved',
    'step skipped',
    'timer cancelled',
    'timer committed',
  ]);
});

test('a schedule plays the same way each time', async () => {
  for (const schedule of await fc.sample(schedules, { numRuns: 20, seed: 1 })) {
    const histories = async () => (await simulate(schedule)).messages.map(({ history }) => history);
    expect(await histories()).toEqual(await histories());
  }
});

test('a message does not commit in a conversation that ended while the start of its step was being stored', async () => {
  const { seen } = await simulate({
    seed: 2147483621,
    fifo: true,
    disableQueue: false,
    circuitBreaker: false,
    groupCommit: false,
    idempotencyKey: false,
    exceptionClass: false,
    beforeMove: 'edit',
    retry: { queues: [], inputAttempts: 1, attemptsPerQueue: 1 },
    players: 2,
    concurrency: 10,
    messages: [
      {
        at: 0,
        group: 'A',
        id: 'sqs',
        script: ['ok'],
        compensation: 'crash',
        sends: [],
        large: false,
        touchesSharedItem: false,
        endsConversation: false,
        reads: ['x'],
        steps: ['a', 'b'],
        cancels: 0,
      },
    ],
    commands: [{ at: 209, verb: 'end', target: 0 }],
    faults: { failed: 0, lostAnswer: 0.2, crash: 0, delivery: 0, partialRead: 0, skewMs: 0 },
  });
  expect(Object.keys(seen)).toEqual(expect.arrayContaining(['ended', 'discarded']));
});
