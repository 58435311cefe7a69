import { NonRetryableError } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test, vi } from 'vitest';
import { idsWritten, ONE_ATTEMPT, put } from '../support.ts';

describe.each([false, true])('with fifo: %s', (fifo) => {
  const application = (onMessage, options) => testApplication({ fifo, player: { onMessage }, ...options });
  const keeping = (failures) => ({ finalServerRetry: (failure) => failures.push(failure) });
  const deaths = (app) => app.eventsOf('Message Dead Lettered');

  test('every later attempt, and a replay, gets the stored result', async () => {
    const charge = vi.fn(() => ({ receipt: 7 }));
    const results = [];
    const app = application(async (_, tx) => {
      results.push(await tx.once('charge', charge));
      if (results.length <= 18) throw new Error('boom');
    });
    const id = await app.send('order');
    await app.settle();
    expect(app.statusOf(id)).toBe('dead');
    await app.operator.replay({ ids: [id] });
    await app.settle();

    expect(app.statusOf(id)).toBe('committed');
    expect(charge).toHaveBeenCalledOnce();
    expect(results).toEqual(Array(19).fill({ receipt: 7 }));
  });

  test.each([0, 500])('two deliveries, %i ms apart, run a step once', async (apartMs) => {
    const charge = vi.fn(() => app.sleep(1000));
    const app = application(
      async (_, tx) => {
        await tx.once('charge', charge);
        tx.write(put('paid'));
      },
      { batchSize: 1, latency: true },
    );
    const send = (conversation) => app.send('order', { id: 'order-1', ...(fifo && { conversation }) });
    await send('A');
    if (apartMs) await app.advance(apartMs);
    await send('B');
    await app.settle();
    expect(charge).toHaveBeenCalledOnce();
    expect(idsWritten(app)).toEqual(['paid']);
    expect(app.eventsOf('Transaction Aborted')).toEqual([]);
  });

  test('a step that the process died in runs again, and a later rejection is outcome-unknown', async () => {
    const failures = [];
    const reserve = vi.fn(() => 'seat 4');
    const charge = vi.fn(() => Promise.reject(new NonRetryableError('Charged before.')));
    charge.mockImplementationOnce(() => app.crash());
    const app = application(
      async (_, tx) => {
        await tx.once('reserve', reserve);
        await tx.once('charge', charge);
      },
      { exceptionClass: keeping(failures) },
    );
    await app.send('order');
    await app.settle();
    expect([reserve, charge].map(({ mock }) => mock.calls.length)).toEqual([1, 2]);
    expect(failures).toMatchObject([
      { kind: 'outcome-unknown', completed: { reserve: 'seat 4' }, started: ['charge'] },
    ]);
  });

  test('a step that throws runs again', async () => {
    const charge = vi.fn(() => 'ok').mockRejectedValueOnce(new Error('Declined.'));
    const app = application(async (_, tx) => tx.write(put(await tx.once('charge', charge))));
    await app.send('order');
    await app.settle();
    expect(idsWritten(app)).toEqual(['ok']);
    expect(app.attempts.map(({ attempt }) => attempt)).toEqual([1, 2]);
  });

  test('a step is not started again while it outlasts the one that failed beside it', async () => {
    const slow = vi.fn(() => app.sleep(1000));
    const quick = vi.fn().mockRejectedValueOnce(new Error('boom'));
    const app = application((_, tx) => Promise.all([tx.once('slow', slow), tx.once('quick', quick)]));
    const id = await app.send('order');
    await app.settle();
    expect(app.statusOf(id)).toBe('committed');
    expect([slow, quick].map(({ mock }) => mock.calls.length)).toEqual([1, 2]);
  });

  test('a step that finishes after its timeout is not run again by the attempt that had begun meanwhile', async () => {
    const charge = vi.fn(() => app.sleep(6000).then(() => 'late'));
    const app = application(
      async (_, tx) => {
        await tx.once('first', () => {});
        if (tx.attempt > 1) {
          await tx.once('second', () => {});
          await app.sleep(3000);
        }
        tx.write(put(await tx.once('charge', charge)));
      },
      { handlerTimeoutMs: 5000 },
    );
    await app.send('order');
    await app.settle();
    expect(charge).toHaveBeenCalledOnce();
    expect(idsWritten(app)).toEqual(['late']);
  });

  test('a step that an uncounted timeout cuts short makes a later rejection outcome-unknown', async () => {
    const charge = vi.fn(() => Promise.reject(new NonRetryableError('Charged before.')));
    charge.mockImplementationOnce(() => app.sleep(600_000));
    const app = application((_, tx) => tx.once('charge', charge), { handlerTimeoutMs: 5000 });
    const { store, clock } = app.ports;
    vi.spyOn(store, 'commit').mockImplementationOnce(async (actions) => {
      await new Promise((resolve) => clock.after(4000, resolve));
      return store.commit(actions);
    });
    await app.send('order');
    await app.settle();
    expect(deaths(app)).toMatchObject([{ kind: 'outcome-unknown', attempt: 1 }]);
  });

  test.each([0, 2])('a result that the table does not take is no crash, after %i real ones', async (crashes) => {
    let [runs, downUntil] = [0, 0];
    const charge = vi.fn(() => Promise.reject(new NonRetryableError('Charged before.')));
    charge.mockImplementationOnce(async () => {
      downUntil = clock.now() + 3500;
    });
    const app = application((_, tx) => (++runs <= crashes ? app.crash() : tx.once('charge', charge)));
    const { store, clock } = app.ports;
    const commit = store.commit.bind(store);
    vi.spyOn(store, 'commit').mockImplementation((actions) =>
      clock.now() < downUntil ? Promise.reject(new Error('The table is down.')) : commit(actions),
    );
    await app.send('order');
    await app.settle();
    expect(charge).toHaveBeenCalledTimes(2);
    expect(deaths(app)).toMatchObject([{ kind: 'outcome-unknown', attempt: 1 }]);
  });

  test('a lost race does not repeat a step', async () => {
    const charge = vi.fn();
    const app = application(
      async (_, tx) => {
        const { n = 0 } = (await tx.get({ TableName: 'Shop', Key: { id: 'sold' } })) ?? {};
        await tx.once('charge', charge);
        tx.write({ Put: { TableName: 'Shop', Item: { id: 'sold', n: n + 1 } } });
      },
      { tables: { Shop: { partitionKey: 'id' } }, pollers: 3, latency: true },
    );
    await app.client.sendAll(Array(30).fill('order'));
    await app.settle();
    expect(charge).toHaveBeenCalledTimes(30);
    expect(await app.table('Shop').scan()).toMatchObject([{ n: 30 }]);
  });

  test.each([
    ['is not JSON', () => 1n],
    ['is too large', () => 'x'.repeat(70_000)],
  ])('a result that %s kills the message, and the step stays done', async (_, work) => {
    const charge = vi.fn(work);
    const app = application((_, tx) => tx.once('charge', charge).catch(() => {}));
    const id = await app.send('order');
    await app.settle();
    expect(deaths(app)).toMatchObject([{ kind: 'unplayable', error: { message: expect.stringContaining('charge') } }]);
    await app.operator.replay({ ids: [id] });
    await app.settle();
    expect(app.statusOf(id)).toBe('committed');
    expect(charge).toHaveBeenCalledOnce();
  });

  test('two steps under one name are refused', async () => {
    const app = application((_, tx) => Promise.all([tx.once('charge', () => 1), tx.once('charge', () => 2)]), {
      retry: ONE_ATTEMPT,
    });
    await app.send('order');
    await app.settle();
    expect(deaths(app)[0].error.message).toContain('already has a step named "charge"');
  });

  test('a message that is discarded while it runs starts no further step', async () => {
    const ship = vi.fn();
    const app = application(async (_, tx) => {
      await tx.once('charge', () => app.sleep(1000));
      await tx.once('ship', ship);
    });
    const id = await app.send('order');
    await app.advance(500);
    await app.operator.discard({ ids: [id] }, { reason: 'Fraud.' });
    await app.settle();
    expect(app.statusOf(id)).toBe('discarded');
    expect(ship).not.toHaveBeenCalled();
  });

  test("an exception class's own step is not repeated after a crash and a replay", async () => {
    const refund = vi.fn();
    const after = vi.fn().mockImplementationOnce(() => app.crash());
    const app = application(() => Promise.reject(new NonRetryableError('no')), {
      exceptionClass: { onMessage: (_, tx) => tx.once('refund', refund).then(after) },
    });
    const id = await app.send('order');
    await app.settle();
    await app.operator.replay({ ids: [id] });
    await app.settle();
    expect(app.statusOf(id)).toBe('compensated');
    expect([refund, after].map(({ mock }) => mock.calls.length)).toEqual([1, 2]);
  });

  test('an erase removes the results', async () => {
    const app = application(async (_, tx) => {
      await tx.once('charge', () => 'card 4242');
      throw new NonRetryableError('no');
    });
    const stored = () => JSON.stringify(app.ports.store.items());
    const id = await app.send('order');
    await app.settle();
    expect(stored()).toContain('card 4242');
    await app.operator.discard({ ids: [id] }, { reason: 'Asked to.', erase: true });
    expect(stored()).not.toContain('card 4242');
  });

  test('a handler with no step commits in one write', async () => {
    const app = application((_, tx) => tx.write(put('a')));
    const commit = vi.spyOn(app.ports.store, 'commit');
    await app.send('order');
    await app.settle();
    expect(commit).toHaveBeenCalledOnce();
  });
});

test("a conversation's messages keep their order and state through steps", async () => {
  const app = testApplication({
    fifo: true,
    latency: true,
    player: {
      async onMessage({ body }, tx) {
        tx.conversation.state = (tx.conversation.state ?? '') + (await tx.once('step', () => body));
        tx.write(put(tx.conversation.state));
      },
    },
  });
  await app.client.sendAll([...'abc'].map((message) => ({ message, conversation: 'A' })));
  await app.settle();
  expect(idsWritten(app)).toEqual(['a', 'ab', 'abc']);
  expect(app.attempts).toHaveLength(3);
});
