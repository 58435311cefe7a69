import { NonRetryableError, RetryAfterError } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test } from 'vitest';
import { failing, MINUTE, put, waitsOf } from '../support.ts';

const DAY = 24 * 60 * MINUTE;

describe('the default ladder', () => {
  test('a message that always fails gets 18 attempts over 93 minutes, and then dies', async () => {
    const app = testApplication({ applicationName: 'Bank', player: { onMessage: failing() } });
    const id = await app.send('poison');
    await app.settle();

    const thrice = (value) => [value, value, value];
    expect(app.attempts.map(({ queue }) => queue)).toEqual(
      ['Bank', 'Bank_0', 'Bank_1', 'Bank_2', 'Bank_3', 'Bank_4'].flatMap(thrice),
    );
    expect(waitsOf(app)).toEqual([0, 1, 2, 4, 8, 16].flatMap((minutes) => thrice(minutes * MINUTE)));
    expect(app.attempts.at(-1)).toMatchObject({ attempt: 18, atMs: 93 * MINUTE });
    expect(app.statusOf(id)).toBe('dead');
    expect(app.deadQueue.map(({ body }) => body)).toEqual(['poison']);
  });

  test('each abort, move and death is announced once, under its own id', async () => {
    const app = testApplication({ applicationName: 'Bank', player: { onMessage: failing() } });
    const messageId = await app.send('poison');
    await app.settle();

    expect(app.eventsOf('Transaction Aborted').map(({ attempt }) => attempt)).toEqual(
      Array.from({ length: 18 }, (_, index) => index + 1),
    );
    expect(app.eventsOf('Message Moved').map(({ from, to }) => `${from} > ${to}`)).toEqual([
      'Bank > Bank_0',
      'Bank_0 > Bank_1',
      'Bank_1 > Bank_2',
      'Bank_2 > Bank_3',
      'Bank_3 > Bank_4',
    ]);
    expect(app.eventsOf('Message Dead Lettered')).toMatchObject([
      { application: 'Bank', messageId, from: 'Bank_4', to: 'Bank_DeadQueue', kind: 'exhausted', attempt: 18 },
    ]);
    expect(new Set(app.events.map(({ detail }) => detail.eventId)).size).toBe(24);
  });

  test('a message that recovers on a retry queue commits only that attempt', async () => {
    const app = testApplication({
      player: {
        onMessage(_, tx) {
          tx.write(put(tx.attempt));
          if (tx.attempt < 5) throw new Error('not yet');
        },
      },
    });
    const id = await app.send('flaky');
    await app.settle();

    expect(app.writes).toEqual([put(5)]);
    expect(app.attempts.at(-1)).toMatchObject({ queue: 'App_0', atMs: 2 * MINUTE, error: undefined });
    expect(app.statusOf(id)).toBe('committed');
    expect(app.ports.store.items().map(({ type }) => type)).toEqual(['receipt']);
  });

  test('a dead message is still there, and replays, long after SQS has dropped its copy', async () => {
    let broken = true;
    const app = testApplication({ player: { onMessage: failing(() => broken) } });
    const id = await app.send('patient');
    await app.advance(60 * DAY);
    app.ports.store.expire(app.ports.clock.now());
    expect(app.deadQueue).toEqual([]);

    broken = false;
    await app.operator.replay(id);
    await app.settle();
    expect(app.statusOf(id)).toBe('committed');
  });
});

describe('a changed ladder', () => {
  const run = async (options, onMessage = failing()) => {
    const app = testApplication({ ...options, player: { onMessage } });
    await app.send('poison');
    await app.settle();
    return app;
  };

  test('the queues that remain take their delay from their position', async () => {
    const app = await run({ retry: { queues: [0, 4], attemptsPerQueue: 1, inputAttempts: 1 } });
    expect(app.attempts.map(({ queue }) => queue)).toEqual(['App', 'App_0', 'App_4']);
    expect(waitsOf(app)).toEqual([0, MINUTE, 2 * MINUTE]);
  });

  test('with no retry queue, a message goes from the input queue to its end', async () => {
    const app = await run({ retry: { queues: [] } });
    expect(waitsOf(app)).toEqual([0, 0, 0]);
    expect(app.eventsOf('Message Dead Lettered')).toMatchObject([{ from: 'App' }]);
  });

  test('a delay may be longer than SQS keeps a message', async () => {
    const app = await run({ retry: { queues: [0], delaysMs: [15 * DAY], attemptsPerQueue: 1, inputAttempts: 1 } });
    expect(waitsOf(app)).toEqual([0, 15 * DAY]);
  });

  test('jitter only lengthens a wait', async () => {
    const app = await run({ retry: { queues: [0], attemptsPerQueue: 20, inputAttempts: 1, jitter: 0.5 } });
    const waits = waitsOf(app).slice(1);
    expect(Math.min(...waits)).toBeGreaterThanOrEqual(MINUTE);
    expect(Math.max(...waits)).toBeLessThanOrEqual(1.5 * MINUTE);
    expect(new Set(waits).size).toBeGreaterThan(5);
  });

  test.each([false, true])('retryAfter lengthens a wait and never shortens one (fifo: %s)', async (fifo) => {
    const app = await run({ fifo, retry: { queues: [0], attemptsPerQueue: 2, inputAttempts: 2 } }, (_, tx) => {
      if (tx.attempt === 3) throw new RetryAfterError('slow down', { retryAfter: '1200' });
      throw new RetryAfterError('slow down', { retryAfter: 30 });
    });
    expect(waitsOf(app)).toEqual([0, 30_000, MINUTE, 20 * MINUTE]);
  });

  test('a FIFO application with no retry queue still honours retryAfter', async () => {
    const app = await run({ fifo: true, retry: { queues: [], inputAttempts: 2 } }, () => {
      throw new RetryAfterError('slow down', { retryAfter: 300 });
    });
    expect(app.attempts).toHaveLength(2);
    expect(waitsOf(app)[1]).toBeGreaterThanOrEqual(5 * MINUTE);
  });

  test('NonRetryableError skips the rest of the ladder', async () => {
    const app = await run({}, (_, tx) => {
      throw tx.attempt < 4 ? new Error('flaky') : new NonRetryableError('no such account');
    });
    expect(app.attempts).toHaveLength(4);
    expect(app.eventsOf('Message Dead Lettered')).toMatchObject([
      { from: 'App_0', kind: 'rejected', error: { name: 'NonRetryableError', message: 'no such account' } },
    ]);
  });

  test('a deploy removes a retry queue that has waiting messages', async () => {
    const app = testApplication({ retry: { attemptsPerQueue: 1, inputAttempts: 1 }, player: { onMessage: failing() } });
    const id = await app.send('poison');
    await app.advance(2 * MINUTE);
    expect(app.ports.queues.messages(1)).toHaveLength(1);

    app.ports.queues.remove(1);
    Object.assign(app.ports.settings.ladder, {
      retryQueues: [
        { queue: 0, delayMs: MINUTE },
        { queue: 3, delayMs: 2 * MINUTE },
      ],
    });
    await app.settle();

    expect(app.attempts.map(({ queue }) => queue)).toEqual(['App', 'App_0', 'App_1', 'App_3']);
    expect(app.statusOf(id)).toBe('dead');
  });

  test.each([
    [{ queues: [1, 0] }, /rising order/],
    [{ queues: [5] }, /from 0 to 4/],
    [{ delaysMs: [1] }, /one delay for each queue/],
    [{ queues: [0, 1], delaysMs: [2, 1] }, /must not shrink/],
    [{ attemptsPerQueue: 0 }, /at least 1/],
    [{ jitter: -1 }, /from 0 to 1/],
  ])('%j is refused with its fix', (retry, fix) => {
    expect(() => testApplication({ retry, player: { onMessage() {} } })).toThrow(fix);
  });
});

describe('beforeMove', () => {
  const retry = { queues: [0, 1], attemptsPerQueue: 1, inputAttempts: 1 };

  test('changes a message between queues, and the original is kept', async () => {
    const moves = [];
    const app = testApplication({
      retry,
      player: {
        onMessage: failing(({ body }) => body !== 'to App_1'),
        beforeMove(_, { from, to, attempts, error }) {
          moves.push([from, to, attempts, error.message]);
          return { body: `to ${to}` };
        },
      },
    });
    const id = await app.send('as sent', { attributes: { tenant: 'acme' } });
    await app.settle();

    expect(moves).toEqual([
      ['App', 'App_0', 1, 'boom'],
      ['App_0', 'App_1', 2, 'boom'],
    ]);
    expect(waitsOf(app)).toEqual([0, MINUTE, 2 * MINUTE]);
    expect(await app.operator.show(id)).toMatchObject({
      status: 'committed',
      body: 'to App_1',
      attributes: { tenant: { stringValue: 'acme' } },
      original: { body: 'as sent' },
    });
  });

  test.each([
    ['throws', () => Promise.reject(new Error('bad hook')), /bad hook/],
    ['hangs', () => new Promise(() => {}), /did not finish/],
    ['returns what SQS would refuse', () => ({ body: '' }), /body is empty/],
  ])('one that %s gets three tries, and then the message is dead with the cause', async (_, hook, cause) => {
    let tries = 0;
    const beforeMove = () => ++tries && hook();
    const app = testApplication({ retry, patienceMs: 1, player: { onMessage: failing(), beforeMove } });
    await app.send('poison');
    await app.settle();

    expect(tries).toBe(3);
    expect(app.eventsOf('Message Dead Lettered')).toMatchObject([
      {
        kind: 'hook-failed',
        attempt: 1,
        error: { message: 'boom' },
        hookError: { message: expect.stringMatching(cause) },
      },
    ]);
  });
});
