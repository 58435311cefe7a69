import { NonRetryableError, RetryAfterError } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test, vi } from 'vitest';
import { deliveriesOf } from '../../../shared/aws/sqs-event.ts';
import { failing, idsWritten, MINUTE, ONE_ATTEMPT, put, waitsOf } from '../support.ts';

const TEN = Array.from({ length: 10 }, (_, index) => `m${index}`);
const nested = (depth) => JSON.parse(`${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`);

async function run(onMessage, bodies = ['m0'], options = {}) {
  const app = testApplication({ retry: ONE_ATTEMPT, ...options, player: { onMessage } });
  for (const body of bodies) await app.send(body, { id: body, conversation: options.fifo ? 'A' : undefined });
  await app.settle();
  return app;
}

const deathsOf = (app) => app.eventsOf('Message Dead Lettered');
const thrower = (thrown) => () => {
  throw thrown;
};

describe('what a handler stages', () => {
  const circular = { lines: [] };
  circular.lines.push({ order: circular });

  test.each([
    [circular, 'a circular reference at value.lines[0].order'],
    [new (class Customer {})(), 'an instance of Customer at value. Pick the fields'],
    [{ at: new Date() }, 'a Date at value.at. Use its toISOString()'],
    [new Set(), 'an empty Set at value. Leave the attribute out'],
    [new Set([1, 'a']), 'a Set that is not all strings, numbers or bytes at value'],
    [[Number.NaN], 'NaN at value[0]'],
    [nested(3000), 'more than 32 levels'],
    ['x'.repeat(410 * 1024), 'the limit is 409600'],
  ])('is refused in that handler alone (%#)', async (value, text) => {
    const app = await run(({ body }, tx) => {
      tx.write({ Put: { TableName: 'Ledger', Item: { id: body, value: body === 'm4' ? value : 1 } } });
    }, TEN);
    expect(idsWritten(app)).toHaveLength(9);
    expect(deathsOf(app)).toMatchObject([{ messageId: 'm4', error: { message: expect.stringContaining(text) } }]);
    expect(app.attempts).toHaveLength(10);
  });

  test('commits as it was staged', async () => {
    const fresh = () => ({
      set: new Set(['a']),
      buffer: Buffer.from('a'),
      bytes: Uint8Array.of(1),
      map: new Map([['a', [1]]]),
    });
    const app = await run((_, tx) => {
      const Item = fresh();
      tx.write({ Put: { TableName: 'Ledger', Item } });
      Item.set.add('b');
      Item.buffer.fill(0);
      Item.bytes.fill(0);
      Item.map.get('a').push(2);
    });
    expect(app.writes[0].Put.Item).toEqual(fresh());
  });

  test('may have an attribute named constructor', async () => {
    const app = await run((_, tx) =>
      tx.write({ Put: { TableName: 'Ledger', Item: { id: 1, car: { constructor: 'x' } } } }),
    );
    expect(idsWritten(app)).toEqual([1]);
  });

  test('state that is nested too deep fails its own handler', async () => {
    const onMessage = (_, tx) => {
      tx.conversation.state = nested(3000);
    };
    const app = await run(onMessage, ['m0', 'm1'], { fifo: true });
    expect(deathsOf(app)).toMatchObject([
      { messageId: 'm0', error: { message: 'Conversation state is nested more than 500 deep.' } },
    ]);
  });

  test('a write that comes after the return is logged with the id, and half of the work does not commit', async () => {
    const app = await run(
      ({ body }, tx) => {
        tx.write(put(body));
        if (body === 'm1')
          void (async () => {
            for (let ticks = 0; ticks < 20; ticks++) await undefined;
            tx.write(put('late'));
          })();
      },
      ['m0', 'm1'],
    );
    expect([idsWritten(app), app.statusOf('m1')]).toEqual([['m0'], 'dead']);
    expect(app.ports.monitor.logs[0]).toMatchObject({ level: 'error', fields: { messageId: 'm1' } });
  });

  test('a write that comes after the commit is logged and counted, and does not throw', async () => {
    const kept = [];
    const app = await run((_, tx) => kept.push(tx));
    kept[0].write(put('late'));
    expect(app.ports.monitor.logs).toMatchObject([{ level: 'error', fields: { messageId: 'm0' } }]);
    expect(app.ports.monitor.totals.LateCalls).toBe(1);
  });
});

test.each(['get', 'commit'])("an exception in the store's %s over one message stops no other", async (method) => {
  const app = testApplication({ player: { onMessage: failing(() => false) } });
  const real = app.ports.store[method].bind(app.ports.store);
  vi.spyOn(app.ports.store, method).mockImplementation(async (input) => {
    if (JSON.stringify(input).includes('message#m4')) throw new RangeError('A bug of ours.');
    return real(input);
  });
  for (const id of TEN) await app.send(id, { id });
  await app.advance(30 * MINUTE);
  expect(idsWritten(app)).toEqual(TEN.filter((id) => id !== 'm4'));
  expect(app.ports.monitor.totals.InternalErrors).toBeGreaterThan(0);
  expect(app.ports.monitor.latest.OldestReturnedSeconds).toBeGreaterThan(20 * 60);
});

test('a timeout is not counted when a batch-mate had the processor for most of it', async () => {
  const onMessage = async ({ body }, tx) => {
    const wait = (ms) => new Promise((resolve) => app.ports.clock.after(ms, resolve));
    await wait(body === 'hog' ? 10 : 20);
    if (body === 'hog') app.ports.clock.block(2800);
    else await wait(500);
    tx.write(put(body));
  };
  const app = testApplication({ handlerTimeoutMs: 3000, patienceMs: 0, player: { onMessage } });
  await app.client.sendAll(['innocent', 'hog']);
  await app.settle();
  expect([idsWritten(app).toSorted(), app.events]).toEqual([['hog', 'innocent'], []]);
});

test.each([
  ['never answers', () => new Promise(() => {})],
  [
    'times out again and again',
    (clock) => new Promise((_, reject) => clock.after(15_000, () => reject(new Error('Timeout')))),
  ],
])('nothing is counted when S3 %s while a suspect runs alone', async (_, get) => {
  let hangs = true;
  const onMessage = (_, tx) => (hangs ? new Promise(() => app.ports.clock.block(20_000)) : tx.write(put('large')));
  const app = testApplication({ patienceMs: 0, retry: { inputAttempts: 1 }, player: { onMessage } });
  await app.send('x'.repeat(40_000), { id: 'large' });
  while (app.events.length === 0) await app.advance(1000);
  expect(app.ports.store.items().find(({ id }) => id === 'large')).toMatchObject({ suspect: true, attempts: 1 });

  hangs = false;
  const outage = vi.spyOn(app.ports.blobs, 'get').mockImplementation(() => get(app.ports.clock));
  await app.advance(30 * MINUTE);
  expect(outage).toHaveBeenCalled();
  outage.mockRestore();
  await app.settle();
  expect([idsWritten(app), app.eventsOf('Transaction Aborted').length]).toEqual([['large'], 1]);
});

describe('what a handler throws', () => {
  const slowDown = (retryAfter) => new RetryAfterError('Slow down.', { retryAfter });
  const inAnHour = (now) => new Date(now + 60 * MINUTE);

  test.each([
    ["a library's retryAfter in milliseconds", () => Object.assign(new Error('x'), { retryAfter: 60_000 }), 15],
    ['seconds', () => slowDown(7200), 120],
    ["a header's seconds", () => slowDown('120'), 2],
    ['a missing header', () => slowDown(null), 0],
    ['a date by the real clock', () => slowDown(inAnHour(Date.now())), 60],
    ["an HTTP date by the kit's clock", (now) => slowDown(inAnHour(now).toUTCString()), 60],
    ['a wrapped error', () => new Error('Wrapped.', { cause: slowDown(7200) }), 120],
  ])('the wait for %s is announced and kept', async (_, errorAt, minutes) => {
    const onMessage = (_, tx) => tx.attempt === 1 && thrower(errorAt(app.ports.clock.now()))();
    const app = testApplication({ player: { onMessage } });
    const startedAt = app.ports.clock.now();
    await app.send('m');
    await app.settle();
    const [{ nextAttemptAt }] = app.eventsOf('Transaction Aborted');
    expect([waitsOf(app)[1], nextAttemptAt - startedAt].map((ms) => Math.round(ms / MINUTE))).toEqual([
      minutes,
      minutes,
    ]);
  });

  test('a NonRetryableError is one attempt, however it is wrapped', async () => {
    const wrapped = new Error('Outer.', { cause: new Error('Inner.', { cause: new NonRetryableError('No.') }) });
    const app = await run(thrower(wrapped), ['m0'], { retry: {} });
    expect(deathsOf(app)).toMatchObject([{ kind: 'rejected', attempt: 1 }]);
  });

  test.each([
    [
      { code: 401, headers: { authorization: 'Bearer secret' } },
      { name: 'NonError', code: '401' },
    ],
    [new Error('Failed.', { cause: { headers: { authorization: 'Bearer secret' } } }), { message: 'Failed.' }],
  ])('only a name, a code and a message are taken from an object (%#)', async (thrown, error) => {
    const app = await run(thrower(thrown));
    expect(deathsOf(app)).toMatchObject([{ error }]);
    expect(JSON.stringify([app.events, app.ports.monitor.logs, await app.operator.show('m0')])).not.toContain('secret');
  });

  test("only the parser's own quote of the body is removed", async () => {
    const own = 'The reply from billing is not valid JSON';
    const app = await run(
      ({ body }) => {
        if (body === 'own') throw new Error(own);
        try {
          JSON.parse(`{"card": x${body}, "and": "a good deal more"}`);
        } catch (error) {
          throw new Error(`Bad order: ${error.message}. Ask the shop.`);
        }
      },
      ['own', '4111'],
    );
    expect(deathsOf(app).map(({ error }) => error.message)).toEqual([
      own,
      'Bad order: The text is not valid JSON. Ask the shop.',
    ]);
  });
});

test.each([
  ['9007199254740993', 'dead'],
  ['0.12345678901234567890', 'dead'],
  ['1e999', 'dead'],
  ['9007199254740991', 'committed'],
  ['0.10000000000000001', 'committed'],
  ['1.10', 'committed'],
  ['2.0E-3', 'committed'],
  ['"9007199254740993"', 'committed'],
])('an envelope with the argument %s is %s', async (number, status) => {
  const app = testApplication({ player: { components: [{ name: 'Posts', methods: { like() {} } }] } });
  const sqsId = await app.sendRaw(
    `{"sqs-antidote":1,"id":"e","component":"Posts","calls":[{"method":"like","args":{"ids":[{},${number}]}}]}`,
  );
  await app.settle();
  expect(app.statusOf('e') ?? app.statusOf(sqsId)).toBe(status);
  for (const { error } of deathsOf(app))
    expect(error.message).toContain('at calls[0].args.ids[1]. Send it as a string');
});

test.each([
  [{ source: 'serverless-plugin-warmup' }, 'only SQS events'],
  [{ Records: [{ eventSourceARN: 'arn', attributes: {}, body: { parsed: true } }] }, 'middleware that parses it'],
])('an event that is not as SQS sent it gets one sentence (%#)', (event, text) => {
  expect(() => deliveriesOf(event, { queues: { input: '', dead: '' } })).toThrow(text);
});

test("an operator's discard and an undeliverable message's death are logged and counted", async () => {
  const app = await run((_, tx) => void tx.send('out', { to: 'https://sqs.invalid/0/Missing' }));
  await app.operator.discard({ all: true }, { reason: 'Gone.' });
  expect(app.ports.monitor.totals).toMatchObject({ Committed: 1, DeadLettered: 1, Discarded: 1 });
  expect(app.ports.monitor.logs.map(({ message }) => message)).toEqual(['Message Dead Lettered', 'Message Discarded']);
});
