import { NonRetryableError, RetryAfterError } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { expect, test } from 'vitest';
import { MINUTE, waitsOf } from '../support.ts';

async function run(errorFor, player = {}, options = {}) {
  const onMessage = (_, tx) => {
    const error = errorFor(tx, app);
    if (error) throw error;
  };
  const app = testApplication({ ...options, player: { onMessage, ...player } });
  await app.send('m', { id: 'm' });
  await app.settle();
  return app;
}

test.each([
  ['reject', new Error('402'), { kind: 'rejected', attempt: 1 }],
  ['retry', new NonRetryableError('No.'), { kind: 'exhausted', attempt: 18 }],
  ['outcome-unknown', new Error('Timed out.'), { kind: 'outcome-unknown', attempt: 18 }],
  [undefined, new NonRetryableError('No.'), { kind: 'rejected', attempt: 1 }],
])('classifyError says %s', async (answer, error, death) => {
  const seen = [];
  const app = await run(() => error, { classifyError: (thrown, tx) => seen.push([thrown, tx.id]) && answer });
  expect(app.eventsOf('Message Dead Lettered')).toMatchObject([death]);
  expect(seen[0]).toEqual([error, 'm']);
});

test('a classifyError that throws is logged, and changes nothing', async () => {
  const app = await run((tx) => tx.attempt === 1 && new Error('Once.'), {
    classifyError: (error) => error.response.status,
  });
  expect([app.statusOf('m'), app.ports.monitor.logs[0].message]).toEqual([
    'committed',
    expect.stringContaining('classifyError'),
  ]);
});

test.each([
  ['classifyError', new Error('429'), () => ({ retryAfter: 120, countsAsAttempt: false })],
  ['RetryAfterError', new RetryAfterError('429', { retryAfter: '120', countsAsAttempt: false }), undefined],
])('%s makes a message wait without climbing', async (_, error, classifyError) => {
  const app = await run((_, app) => app.attempts.length <= 30 && error, { classifyError });
  expect(new Set(app.attempts.map(({ attempt, queue }) => `${attempt} ${queue}`))).toEqual(new Set(['1 App']));
  expect([new Set(waitsOf(app).slice(1)), app.events]).toEqual([new Set([2 * MINUTE]), []]);
  expect((await app.operator.show('m')).history.map(({ type }) => type)).toEqual(['deferred', 'committed']);
});

test('after 14 days, a wait that asks not to count is counted', async () => {
  const error = new RetryAfterError('429', { retryAfter: 5 * 86_400, countsAsAttempt: false });
  const app = await run(() => error, {}, { retry: { queues: [], inputAttempts: 1 } });
  expect([app.statusOf('m'), app.attempts.at(-1).atMs]).toEqual(['dead', 14 * 24 * 60 * MINUTE]);
});

test('each attempt hears why the last one failed', async () => {
  const heard = [];
  await run((tx) => heard.push(tx.lastError?.message) && tx.attempt < 5 && new Error(`Number ${tx.attempt}.`));
  expect(heard).toEqual([undefined, 'Number 1.', 'Number 2.', 'Number 3.', 'Number 4.']);
});

test("the input queue's attempts share an invocation and a write, and are each announced", async () => {
  const app = await run((tx) => tx.attempt < 3 && new Error('Not yet.'), {}, { latency: true });
  expect(waitsOf(app).slice(1)).toEqual([50, 50]);
  expect(app.eventsOf('Transaction Aborted').map(({ attempt }) => attempt)).toEqual([1, 2]);
  expect((await app.operator.show('m')).history.map(({ type }) => type)).toEqual(['aborted', 'aborted', 'committed']);
});
