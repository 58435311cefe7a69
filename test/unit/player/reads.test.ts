import { NumberValueImpl } from '@aws-sdk/util-dynamodb';
import { NonRetryableError } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test, vi } from 'vitest';
import { ONE_ATTEMPT } from '../support.ts';

const tables = { Shop: { partitionKey: 'id' } };
const at = (id) => ({ TableName: 'Shop', Key: { id } });
const put = (Item) => ({ Put: { TableName: 'Shop', Item } });

async function increment(_message, tx) {
  const { n = 0 } = (await tx.get(at('counter'))) ?? {};
  tx.write(put({ id: 'counter', n: n + 1 }));
}

describe.each([false, true])('with fifo: %s', (fifo) => {
  const shop = (onMessage, { player, ...options } = {}) =>
    testApplication({ fifo, tables, player: { onMessage, ...player }, ...options });
  const aborts = (app) => app.eventsOf('Transaction Aborted');

  /** The item changes once, behind the back of a handler that has read it. */
  async function readsAround(before, after, stage) {
    const seen = [];
    const app = shop(async (_, tx) => {
      seen.push(await tx.get(at('a')));
      if (seen.length === 1) await (after ? app.table('Shop').put(after) : app.table('Shop').delete({ id: 'a' }));
      stage(tx);
    });
    if (before) await app.table('Shop').put(before);
    const id = await app.send('go');
    await app.settle();
    expect(app.statusOf(id)).toBe('committed');
    expect(aborts(app)).toEqual([]);
    return seen;
  }

  test('1,000 increments over 20 pollers give 1,000, uncounted and in at most 5 runs a message on average', async () => {
    const app = shop(increment, { pollers: 20, latency: true });
    await app.client.sendAll(Array(1000).fill('add'));
    await app.settle();

    expect(await app.table('Shop').get({ id: 'counter' })).toMatchObject({ n: 1000 });
    expect(aborts(app)).toEqual([]);
    expect(app.attempts.length).toBeLessThanOrEqual(5000);
  }, 120_000);

  test("a batch's reads share one call, and a handler reads an item once", async () => {
    const app = shop(async ({ body }, tx) => {
      await tx.get(at(body));
      await tx.get(at(body));
    });
    const getItems = vi.spyOn(app.ports.store, 'getItems');
    await app.client.sendAll([...'abcde']);
    await app.settle();
    expect(getItems.mock.calls.map(([keys]) => keys.length)).toEqual([5]);
  });

  describe.each([
    ['written', (tx) => tx.write(put({ id: 'a', n: 9 }))],
    ['deleted', (tx) => tx.write({ Delete: at('a') })],
    [
      'updated',
      (tx) =>
        tx.write({ Update: { ...at('a'), UpdateExpression: 'ADD n :n', ExpressionAttributeValues: { ':n': 1 } } }),
    ],
    ['only read', (tx) => tx.write(put({ id: 'b' }))],
    ['read by a handler that writes nothing', () => {}],
  ])('an item that is %s', (_, stage) => {
    test.each([
      ['changes', { id: 'a', n: 1 }, { id: 'a', n: 2 }],
      ['changes deep inside', { id: 'a', m: { list: [1, null] } }, { id: 'a', m: { list: [1, true] } }],
      ['loses an attribute', { id: 'a', n: 1 }, { id: 'a' }],
      ['appears', undefined, { id: 'a', n: 1 }],
      ['disappears', { id: 'a', n: 1 }, undefined],
    ])('makes the handler run again when it %s', async (_, before, after) => {
      expect(await readsAround(before, after, stage)).toEqual([before, after]);
    });
  });

  test('an item with values of every type commits at the first run', async () => {
    const item = { id: 'a', s: '', z: null, b: new Uint8Array([1]), set: new Set(['x', 'y']), f: 0.1, l: [], m: {} };
    expect(await readsAround(item, item, () => {})).toHaveLength(1);
  });

  test('the version, under the name given, shows an attribute that another handler has added', async () => {
    const app = shop(async ({ body }, tx) => tx.write(put({ ...(await tx.get(at('a'))), [body]: true })), {
      player: { versionAttribute: 'rev' },
      batchSize: 1,
      latency: true,
    });
    await app.table('Shop').put({ id: 'a' });
    await app.client.sendAll(['x', 'y']);
    await app.settle();
    expect(await app.table('Shop').get({ id: 'a' })).toEqual({ id: 'a', x: true, y: true, rev: 2 });
  });

  test.each([1, 10])(
    "two handlers that each write the other's read do not both, in batches of %i",
    async (batchSize) => {
      const leave = async ({ body }, tx) => {
        const other = await tx.get(at(body === 'a' ? 'b' : 'a'));
        if (!other) tx.write(put({ id: body }));
      };
      const app = shop(leave, { batchSize, latency: true });
      await app.client.sendAll(['a', 'b']);
      await app.settle();
      expect(await app.table('Shop').scan()).toHaveLength(1);
    },
  );

  test('a rejection that rests on a changed item is not stored', async () => {
    let runs = 0;
    const seen = await readsAround({ id: 'a', stock: 0 }, { id: 'a', stock: 1 }, () => {
      if (++runs === 1) throw new NonRetryableError('Out of stock.');
    });
    expect(seen).toHaveLength(2);
  });

  test('a rejection whose reads hold is stored at once', async () => {
    const app = shop(async (_, tx) => {
      if (!(await tx.get(at('a')))) throw new NonRetryableError('Out of stock.');
    });
    await app.send('order');
    await app.settle();
    expect(app.attempts).toHaveLength(1);
    expect(app.eventsOf('Message Dead Lettered')).toMatchObject([{ kind: 'rejected' }]);
  });

  test('a read of a missing table fails only its own message', async () => {
    const app = shop(({ body }, tx) => tx.get({ TableName: body, Key: { id: 'a' } }), { retry: ONE_ATTEMPT });
    const ids = await app.client.sendAll(['Shop', 'Missing']);
    await app.settle();
    expect(ids.map((id) => app.statusOf(id))).toEqual(['committed', 'dead']);
    expect(aborts(app)).toMatchObject([{ error: { name: 'ResourceNotFoundException' } }]);
  });

  test('a read in an outage is not counted, even if the handler catches its error', async () => {
    const app = shop(async (_, tx) => tx.write(put({ id: 'b', found: await tx.get(at('a')).catch(() => 'nothing') })));
    await app.table('Shop').put({ id: 'a' });
    const getItems = vi.spyOn(app.ports.store, 'getItems').mockRejectedValue(new Error('DynamoDB is down'));
    await app.send('go');
    await app.advance(60_000);
    getItems.mockRestore();
    await app.settle();
    expect(await app.table('Shop').get({ id: 'b' })).toEqual({ id: 'b', found: { id: 'a' } });
    expect(aborts(app)).toEqual([]);
  });

  test('a handler that reads without end is counted for its timeout', async () => {
    const readAll = async (_, tx) => {
      for (let n = 0; ; n++) await tx.get(at(`item ${n}`));
    };
    const app = shop(readAll, { latency: true, handlerTimeoutMs: 1000, retry: ONE_ATTEMPT });
    await app.send('go');
    await app.advance(30_000);
    expect(aborts(app)).toMatchObject([{ error: { name: 'HandlerTimeoutError' } }]);
  });

  test.each([
    ['tx.get', 'getItems', (tx) => tx.get(at('a'))],
    ['tx.once', 'commit', (tx) => tx.once('charge', () => {})],
  ])('a timeout is not counted when DynamoDB was slow to answer %s', async (_, method, call) => {
    const app = shop((_, tx) => call(tx).then(() => app.sleep(2000)), { handlerTimeoutMs: 5000 });
    const { store, clock } = app.ports;
    vi.spyOn(store, method).mockImplementationOnce(async (input) => {
      await new Promise((resolve) => clock.after(4000, resolve));
      return store[method](input);
    });
    const id = await app.send('go');
    await app.settle();
    expect(app.statusOf(id)).toBe('committed');
    expect(aborts(app)).toEqual([]);
  });

  test('a number that JavaScript would round still counts as unchanged', async () => {
    const item = { id: 'a', rate: NumberValueImpl.from('0.33333333333333333333333') };
    expect(await readsAround(item, item, () => {})).toEqual([item]);
  });

  test('compensations that read one item all take effect', async () => {
    const app = shop(() => Promise.reject(new NonRetryableError('no')), {
      exceptionClass: { onMessage: increment },
      latency: true,
    });
    await app.client.sendAll(Array(30).fill('refund'));
    await app.settle();
    expect(await app.table('Shop').get({ id: 'counter' })).toMatchObject({ n: 30 });
  });

  describe('a failed condition', () => {
    const taking = (onConditionFailed) => ({
      Put: { ...put({ id: 'a' }).Put, ConditionExpression: 'attribute_not_exists(id) OR attribute_exists(spare)' },
      onConditionFailed,
    });

    test.each([
      ['reject', false, 1, 1, 'rejected'],
      ['reject', true, 1, 1, 'rejected'],
      ['retry', true, 2, 2, 'exhausted'],
      [undefined, false, 2, 2, 'exhausted'],
      ['rerun', false, 40, 2, 'exhausted'],
    ])('under %s, with a read: %s, takes %i runs for %i attempts', async (meaning, reads, runs, attempts, kind) => {
      const failures = [];
      const app = shop(
        async (_, tx) => {
          if (reads) await tx.get(at('a'));
          tx.write(taking(meaning));
        },
        {
          retry: { queues: [], inputAttempts: 2 },
          exceptionClass: { finalServerRetry: (failure) => failures.push(failure) },
        },
      );
      await app.table('Shop').put({ id: 'a' });
      await app.send('take');
      await app.settle();
      expect(app.attempts).toHaveLength(runs);
      expect(failures).toMatchObject([{ kind, attempts }]);
    });

    test('does not reject when it is the read that no longer holds', async () => {
      const seen = await readsAround(undefined, { id: 'a', spare: true }, (tx) => tx.write(taking('reject')));
      expect(seen).toHaveLength(2);
    });
  });
});

test.each([
  ['as many attributes as can be checked', Object.fromEntries(Array.from({ length: 98 }, (_, at) => [`a${at}`, at]))],
  ['a map with a field named constructor', { car: new Map([['constructor', 'works']]) }],
])('an item with %s can be read and written again and again', async (_, fields) => {
  const seen = [];
  async function onMessage(_message, tx) {
    const item = await tx.get(at('counter'));
    seen.push(item.car instanceof Map);
    tx.write(put({ ...item, n: item.n + 1 }));
  }
  const app = testApplication({ tables, player: { onMessage } });
  await app.table('Shop').put({ id: 'counter', n: 0, ...fields });
  await app.client.sendAll(['first', 'second']);
  await app.settle();
  expect([(await app.table('Shop').get({ id: 'counter' })).n, seen.includes(true)]).toEqual([2, false]);
});
