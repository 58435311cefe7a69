import { expect, test } from 'vitest';
import { simulate } from './simulation.ts';

const message = (script, more = {}) => ({
  at: 0,
  group: 'A',
  id: 'sqs',
  script,
  compensation: 'ok',
  sends: ['queue'],
  ...more,
});

const schedule = (messages, more = {}) => ({
  seed: 2,
  retry: { queues: [0], inputAttempts: 1, attemptsPerQueue: 2 },
  beforeMove: 'none',
  players: 1,
  concurrency: 10,
  messages,
  commands: [],
  ...more,
  faults: { skewMs: 0, ...more.faults },
});

const refused = (sends, whenRefused, more = {}) =>
  schedule([message(['ok'], { sends, whenRefused })], { exceptionClass: true, finalClientRetry: true, ...more });

const typesOf = ({ history }) => history.map(({ type }) => type);

test.each([
  ['a commit', schedule([message(['ok'])]), 'committed'],
  ['a move', schedule([message(['throw', 'ok'], { large: true })], { beforeMove: 'edit' }), 'moved'],
  ['a compensation', schedule([message(['reject'])], { exceptionClass: true }), 'compensated'],
  ['a death', schedule([message(['throw'])]), 'died'],
  [
    'a step',
    schedule([message(['throw', 'ok'], { steps: ['a', 'b'], reads: ['x'], sends: ['topic'] })]),
    'step skipped',
  ],
  [
    'a long timer',
    schedule([message(['ok'], { timer: { delay: 1000, behaviour: 'ok' } })], { fifo: true }),
    'timer committed',
  ],
  [
    'the cancellation of a running timer',
    schedule(
      [
        message(['ok'], { timer: { delay: 0, behaviour: 'slow' } }),
        message(['ok'], { at: 2000, group: 'B', cancels: 0 }),
      ],
      { fifo: true, players: 2 },
    ),
    'running timer cancelled',
  ],
  [
    'a rejection whose read has changed',
    schedule([
      message(['reject'], { reads: ['x'], steps: ['a', 'b'] }),
      message(['ok'], { writes: { cell: 'x', how: 'put' } }),
    ]),
    'died',
  ],
  [
    'a group commit',
    schedule(Array(4).fill(message(['ok'], { reads: ['x'], writes: { cell: 'x', how: 'put' } })), {
      fifo: true,
      groupCommit: true,
    }),
    'grouped',
  ],
  [
    'a refused send that is compensated, with another behind it',
    refused(['refusingQueue', 'refusingQueue'], 'ok', { fifo: true }),
    'send compensated',
  ],
  ['a refused publication whose finalClientRetry throws', refused(['refusingBus'], 'throw'), 'send hook-failed'],
  ['a release', schedule([message(['throw', 'ok']), message(['ok']), message(['ok'])], { fifo: true }), 'parked'],
])('the process dies before or after any single AWS call of %s', async (_, plain, what) => {
  const { seen, crashPoints } = await simulate(plain);
  expect(seen).toHaveProperty(what);
  expect(crashPoints).toBeGreaterThan(6);

  for (let crashAt = 1; crashAt <= crashPoints; crashAt++) {
    const { messages } = await simulate({ ...plain, faults: { ...plain.faults, crashAt } });
    expect(typesOf(messages[0]).filter((type) => type === 'died').length).toBeLessThanOrEqual(1);
  }
});

test('one message in ten kills the process', async () => {
  const { messages } = await simulate(
    schedule(Array.from({ length: 10 }, (_, index) => message([index === 4 ? 'crash' : 'ok']))),
  );
  const errorsOf = ({ history }) => history.flatMap(({ error }) => error?.name ?? []);
  expect(messages.map(errorsOf)).toEqual([[], [], [], [], Array(3).fill('ProcessCrashed'), [], [], [], [], []]);
});

test('a beforeMove that crashes gets bounded tries', async () => {
  const { messages } = await simulate(schedule([message(['throw', 'ok'])], { beforeMove: 'crash' }));
  expect(typesOf(messages[0]).slice(0, 6)).toEqual([
    'aborted',
    'moved',
    'hook-failed',
    'hook-failed',
    'hook-failed',
    'died',
  ]);
});

test("a rejection is of unknown outcome if an earlier run ended in a batch-mate's crash", async () => {
  const { messages } = await simulate(schedule([message(['reject']), message(['crash'])], { seed: 2 }));
  expect(messages[0].history.find(({ type }) => type === 'died')).toMatchObject({ kind: 'outcome-unknown' });
});
