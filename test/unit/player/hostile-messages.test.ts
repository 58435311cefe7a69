import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test } from 'vitest';
import { failing, idsWritten, MINUTE, ONE_ATTEMPT, put } from '../support.ts';

const throwing = (thrown) => ({
  onMessage() {
    throw thrown;
  },
});

test('a 1 MiB body with ten attributes fails with a huge error that holds NUL and U+FFFF', async () => {
  const kinds = ['tëxt 🙂', 12.5, new Uint8Array([0, 255, 10])];
  const attributes = Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`a${index}`, kinds[index % 3]]));
  const body = '"\\é'.repeat((2 ** 20 - 200) / 4);
  const seen = [];
  const onMessage = (message) => {
    seen.push(message);
    throw new Error(`\0\uFFFF${'e'.repeat(2_000_000)}`);
  };
  const app = testApplication({ player: { onMessage } });
  const id = await app.sendRaw(body, { attributes });
  const [{ payload }] = app.ports.queues.messages('input');
  await app.settle();

  const dead = await app.operator.show(id);
  expect(dead.status).toBe('dead');
  for (const copy of [dead, ...seen]) expect([copy.body === body, copy.attributes]).toEqual([true, payload.attributes]);
  expect(dead.error.message).toMatch(/^\uFFFD\uFFFDe{997}…$/);
  expect(JSON.parse(app.deadQueue[0].body)).toMatchObject({ pointer: { id } });
});

test('a large payload is erased once its message commits', async () => {
  const app = testApplication({
    player: { onMessage: (_, tx) => (tx.attempt < 4 ? Promise.reject(new Error()) : undefined) },
  });
  const id = await app.send('x'.repeat(500_000));
  await app.advance(1000);
  const { key } = app.ports.store.items().find((item) => item.id === id).payload;
  expect(await app.ports.blobs.get(key)).toBeDefined();
  await app.settle();
  expect(await app.ports.blobs.get(key)).toBeUndefined();
});

describe('whatever a handler throws, the stored reason is useful', () => {
  const circular = { code: 42 };
  circular.self = circular;
  const unreadable = new Proxy({}, { get: () => JSON.parse(''), has: () => JSON.parse('') });

  test.each([
    ['a string', 'out of stock', { name: 'NonError', message: 'out of stock' }],
    ['undefined', undefined, { name: 'NonError', message: 'undefined' }],
    ['a circular object', circular, { name: 'NonError', code: '42' }],
    ['an object that throws when it is read', unreadable, { name: 'NonError' }],
    [
      'an error with a cause chain',
      new Error('outer', { cause: new TypeError('middle', { cause: 'root' }) }),
      { stack: expect.stringContaining('hostile-messages'), cause: { name: 'TypeError', cause: { message: 'root' } } },
    ],
  ])('%s', async (_, thrown, reason) => {
    const app = testApplication({ retry: ONE_ATTEMPT, player: throwing(thrown) });
    const id = await app.send('poison');
    await app.settle();
    expect((await app.operator.show(id)).error).toMatchObject(reason);
  });
});

test.each([
  ['a handler that parses it', { onMessage: ({ body }) => JSON.parse(body) }],
  ['a handler that quotes it', { onMessage: ({ body }) => Promise.reject(new Error(`Cannot handle ${body}`)) }],
  ['an idempotencyKey that parses it', { onMessage() {}, idempotencyKey: ({ body }) => JSON.parse(body).id }],
])('a body reaches no event or log through %s', async (_, player) => {
  const app = testApplication({ retry: ONE_ATTEMPT, player });
  await app.sendRaw('card 4242 4242');
  await app.settle();
  expect(app.eventsOf('Message Dead Lettered')).toHaveLength(1);
  expect(JSON.stringify([app.events, app.ports.monitor.logs])).not.toContain('card');
});

describe('imitations', () => {
  const ticketFor = (id) => JSON.stringify({ 'sqs-antidote': 1, ticket: { id, turn: 'guess' } });
  const asTicket = { 'sqs-antidote': '{"sqs-antidote":1,"kind":"ticket"}' };

  test('a body that imitates a ticket, with or without the header, brings no attempt forward', async () => {
    const app = testApplication({ player: { onMessage: failing() } });
    await app.send('victim', { id: 'victim' });
    await app.advance(1000);
    const imitation = await app.sendRaw(ticketFor('victim'));
    await app.sendRaw(ticketFor('victim'), { attributes: asTicket });
    await app.settle();

    expect(app.attempts.map(({ atMs }) => atMs).slice(2, 5)).toEqual([0, MINUTE, 2 * MINUTE]);
    expect(app.attempts).toHaveLength(18);
    expect(app.statusOf(imitation)).toBe('dead');
  });

  test("a message that takes a dead one's id neither replaces it nor is lost", async () => {
    const app = testApplication({
      retry: ONE_ATTEMPT,
      player: { onMessage: failing(({ body }) => body === 'victim') },
    });
    await app.send('victim', { id: 'taken' });
    await app.advance(1000);
    await app.advance(1000);
    await app.send('impostor', { id: 'taken' });
    await app.sendRaw(JSON.stringify({ 'sqs-antidote': 1, pointer: { id: 'taken', digest: 'guess' } }));
    await app.settle();

    expect(await app.operator.show('taken')).toMatchObject({ status: 'dead', body: 'victim', attempts: 1 });
    expect(app.writes).toEqual([]);
    expect(app.deadQueue.map(({ body }) => body)).toContain('impostor');
    expect(app.attempts).toHaveLength(1);
  });
});

test('an envelope that starts with a byte-order mark is still one, whole or cut short', async () => {
  const account = { name: 'Account', methods: { open: (id, tx) => tx.write(put(id)) } };
  const app = testApplication({ player: { components: [account], onMessage() {} } });
  const calls = [{ method: 'open', args: 'savings' }];
  const body = `\uFEFF${JSON.stringify({ 'sqs-antidote': 1, id: 'marked', component: 'Account', calls })}`;
  await app.sendRaw(body);
  const cut = await app.sendRaw(body.slice(0, -5));
  await app.settle();
  expect([idsWritten(app), app.statusOf('marked'), app.statusOf(cut)]).toEqual([['savings'], 'committed', 'dead']);
});

describe('ids', () => {
  const idempotencyKey = ({ body }) => JSON.parse(body).orderId;

  test('two sends with one idempotencyKey commit once, in one batch or far apart', async () => {
    const app = testApplication({ player: { idempotencyKey, onMessage: (_, tx) => tx.write(put(tx.id)) } });
    await app.sendRaw('{"orderId":"o-1","try":1}');
    await app.sendRaw('{"orderId":"o-1","try":2}');
    await app.advance(14 * 24 * 60 * MINUTE);
    app.ports.store.expire(app.ports.clock.now());
    await app.sendRaw('{"orderId":"o-1","try":3}');
    await app.settle();
    expect(idsWritten(app)).toEqual(['o-1']);
  });

  test("the id from tx.send comes before idempotencyKey, and the client's does not", async () => {
    const onMessage = ({ body }, tx) => {
      tx.write(put(JSON.parse(body).step));
      if (body.includes('charge')) tx.send('{"orderId":"o-1","step":"ship"}');
    };
    const app = testApplication({ player: { idempotencyKey, onMessage } });
    await app.send('{"orderId":"o-1","step":"charge"}');
    await app.send('{"orderId":"o-1","step":"charge"}', { id: 'sent-again' });
    await app.settle();
    expect(idsWritten(app).toSorted()).toEqual(['charge', 'ship']);
  });

  test("a real message survives an envelope that took its key first, and plays on the operator's word", async () => {
    const app = testApplication({ player: { idempotencyKey, onMessage: (_, tx) => tx.write(put('paid')) } });
    await app.sendRaw('{"sqs-antidote":1,"id":"o-1","component":"X","calls":[{"method":"m"}]}');
    await app.advance(1000);
    const real = await app.sendRaw('{"orderId":"o-1"}');
    await app.settle();
    await app.operator.discard('o-1', { reason: 'Forged.' });
    await app.operator.replay(real);
    await app.settle();
    expect(idsWritten(app)).toEqual(['paid']);
  });

  test('two copies that died for want of a key commit once when they are mended and replayed', async () => {
    const app = testApplication({ player: { idempotencyKey, onMessage: (_, tx) => tx.write(put('paid')) } });
    const ids = [await app.sendRaw('{"order":"o-1"}'), await app.sendRaw('{"order":"o-1"}')];
    await app.settle();
    expect(app.eventsOf('Message Dead Lettered')).toMatchObject(Array(2).fill({ kind: 'unplayable' }));

    for (const id of ids) {
      await app.operator.edit(id, { body: '{"orderId":"o-1"}' });
      await app.operator.replay(id);
    }
    await app.settle();
    expect(idsWritten(app)).toEqual(['paid']);
    expect(ids.map((id) => app.statusOf(id))).toEqual(['committed', 'committed']);
  });

  test.each([
    ['copy', 'order'],
    ['pointer', 'x'.repeat(2 ** 20)],
  ])("a dead queue's %s that is sent back by hand is one replay", async (_, body) => {
    let broken = true;
    const app = testApplication({
      retry: ONE_ATTEMPT,
      player: { onMessage: () => (broken ? Promise.reject(new Error()) : undefined) },
    });
    const id = await app.sendRaw(body);
    await app.advance(MINUTE);

    broken = false;
    const [copy] = app.deadQueue;
    await app.sendRaw(copy.body, copy);
    await app.sendRaw(copy.body, copy);
    await app.settle();
    expect(app.attempts.map((attempt) => attempt.id)).toEqual([id, id]);
    expect(app.statusOf(id)).toBe('committed');
  });
});
