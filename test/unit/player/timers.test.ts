import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test } from 'vitest';
import { idsWritten, MINUTE, ONE_ATTEMPT, put } from '../support.ts';

const HOUR = 3600;
const DAY = 24 * HOUR;

/** Obeys `set SECONDS`, `cancel ID` and `end`, and writes down any other body. */
function timerApplication(options, onRing = () => {}) {
  const rings = [];
  async function onMessage({ body }, tx) {
    const [verb, argument] = body.split(' ');
    if (verb === 'set') return tx.send('ring', { delay: Number(argument), to: options.to });
    if (verb === 'cancel') return tx.cancel(argument);
    if (verb === 'end') return tx.conversation.end();
    if (verb === 'ring') {
      rings.push(app.elapsedMs);
      await onRing(app, tx);
    }
    tx.write(put(body));
  }
  const app = testApplication({ player: { onMessage }, ...options });
  const send = (body, more) => app.send(body, { conversation: options.fifo ? 'A' : undefined, ...more });
  const setBy = {
    async handler(delay) {
      await send(`set ${delay}`);
      await app.advance(0);
      return (await app.scheduled())[0]?.id;
    },
    async client(delay) {
      const id = await send('ring', { delay });
      await app.advance(0);
      return id;
    },
  };
  return { app, rings, send, setBy };
}

describe.each([false, true])('with fifo: %s', (fifo) => {
  describe.each(['handler', 'client'])("a %s's timer", (sender) => {
    describe.each([
      ['the ladder', undefined],
      ['no retry queue', ONE_ATTEMPT],
    ])('with %s', (_, retry) => {
      test.each([0, 0.5, 59, 900, 901, HOUR, 30 * DAY, 365 * DAY])('of %d s is on time', async (delay) => {
        const { app, rings, setBy } = timerApplication({ fifo, retry });
        await setBy[sender](delay);
        await app.advance(delay * 1000 + MINUTE);
        expect(rings).toHaveLength(1);
        expect(rings[0]).toBeGreaterThanOrEqual(delay * 1000);
        expect(idsWritten(app)).toEqual(['ring']);
      });
    });

    test('costs the same for a month as for an hour', async () => {
      const costs = [];
      for (const delay of [HOUR, 30 * DAY]) {
        const { app, setBy } = timerApplication({ fifo });
        await setBy[sender](delay);
        await app.settle();
        costs.push(app.usage);
      }
      expect(costs[1]).toEqual(costs[0]);
    });

    test('is no failure, and holds no conversation', async () => {
      const { app, send, setBy } = timerApplication({ fifo });
      const id = await setBy[sender](DAY);
      await send('next');
      await app.advance(HOUR * 1000);
      expect(idsWritten(app)).toEqual(['next']);
      expect(await app.scheduled()).toMatchObject([{ id, body: 'ring', dueAtMs: DAY * 1000 }]);
      expect((await app.operator.list()).entries).toEqual([]);
      expect((await app.operator.list({ status: 'scheduled' })).entries).toMatchObject([{ id }]);
      expect(await app.ports.store.counts()).toMatchObject({ dead: 0, held: 0, parked: 0 });
      expect(app.events).toEqual([]);
    });

    test.each([10, DAY])('of %i s can be cancelled', async (delay) => {
      const { app, rings, send, setBy } = timerApplication({ fifo });
      const id = await setBy[sender](delay);
      await send(`cancel ${id}`);
      await app.settle();
      expect(rings).toEqual([]);
      expect(app.statusOf(id)).toBe('discarded');
      expect(app.ports.store.items().filter(({ type }) => type === 'payload')).toEqual([]);
    });

    test('does not commit if it is cancelled while it runs', async () => {
      const { app, rings, send, setBy } = timerApplication({ fifo }, (app) => app.sleep(5000));
      const id = await setBy[sender](10);
      await app.advance(11_000);
      expect(rings).toHaveLength(1);
      await app.send(`cancel ${id}`);
      await app.advance(1000);
      await send('next');
      await app.settle();
      expect(idsWritten(app)).toEqual(['next']);
      expect(await app.ports.store.counts()).toMatchObject({ held: 0, parked: 0 });
    });

    test('can be cancelled on the ladder, which frees its conversation', async () => {
      const { app, send, setBy } = timerApplication({ fifo }, () => Promise.reject(new Error('boom')));
      const id = await setBy[sender](10);
      await app.advance(20_000);
      await send('next');
      await app.advance(1000);
      await app.send(`cancel ${id}`);
      await app.advance(1000);
      expect(idsWritten(app)).toEqual(['next']);
      await app.settle();
      expect(app.statusOf(id)).toBe('discarded');
    });

    test('stays committed if it is cancelled too late', async () => {
      const { app, send, setBy } = timerApplication({ fifo });
      const id = await setBy[sender](10);
      await app.settle();
      const cancel = await send(`cancel ${id}`);
      await app.settle();
      expect([app.statusOf(id), app.statusOf(cancel)]).toEqual(['committed', 'committed']);
    });

    test('can be sent now by an operator', async () => {
      const { app, rings, setBy } = timerApplication({ fifo });
      await app.operator.replay({ ids: [await setBy[sender](DAY)] });
      await app.settle();
      expect(rings).toEqual([0]);
    });

    test('can be discarded by an operator', async () => {
      const { app, rings, setBy } = timerApplication({ fifo });
      await app.operator.discard({ ids: [await setBy[sender](DAY)] }, { reason: 'Not needed.' });
      await app.settle();
      expect(rings).toEqual([]);
    });

    test('keeps its time when it is edited', async () => {
      const { app, setBy } = timerApplication({ fifo });
      await app.operator.edit(await setBy[sender](600), { body: 'edited' });
      await app.advance(599_000);
      expect(idsWritten(app)).toEqual([]);
      await app.advance(1000);
      expect(idsWritten(app)).toEqual(['edited']);
    });
  });

  test('a cancellation that comes before its message still defeats it', async () => {
    const { app, rings, send } = timerApplication({ fifo });
    await send('cancel reminder');
    await app.settle();
    await send('ring', { id: 'reminder', delay: 10 });
    await app.settle();
    expect(rings).toEqual([]);
    expect(app.deadQueue).toEqual([]);
  });

  test("a client's timer that arrives after its time can still be cancelled", async () => {
    const { app, send, setBy } = timerApplication({ fifo }, () => Promise.reject(new Error('boom')));
    const id = await setBy.client(0);
    await app.send(`cancel ${id}`);
    await send('next');
    await app.settle();
    expect(app.statusOf(id)).toBe('discarded');
    expect(idsWritten(app)).toEqual(['next']);
  });

  test('an attempt that aborts sets no timer and cancels none', async () => {
    const onMessage = ({ body }, tx) => {
      if (body === 'ring') return tx.write(put(tx.id));
      tx.cancel('kept');
      tx.send('ring', { delay: 1 });
      throw new Error('boom');
    };
    const app = testApplication({ fifo, retry: ONE_ATTEMPT, player: { onMessage } });
    await app.send('ring', { id: 'kept', delay: 10 });
    await app.send('fail');
    await app.settle();
    expect(idsWritten(app)).toEqual(['kept']);
  });

  test('a timer that its own transaction cancels is never stored', async () => {
    const app = testApplication({ fifo, player: { onMessage: (_, tx) => tx.cancel(tx.send('ring', { delay: 1 })) } });
    await app.send('go');
    await app.settle();
    expect(app.attempts).toHaveLength(1);
  });

  test.each([
    [60, 10],
    [59, 4],
  ])('a timer that recurs every %i s runs %i times under a maxChainLength of 3', async (delay, runs) => {
    const onMessage = ({ body }, tx) => body.length < 10 && tx.send(`${body}x`, { delay });
    const app = testApplication({ fifo, maxChainLength: 3, player: { onMessage } });
    await app.send('x');
    await app.settle();
    expect(app.attempts).toHaveLength(runs);
  });

  test('a timer for another application waits at its sender', async () => {
    const other = timerApplication({ fifo, applicationName: 'Other' });
    const { app, send, setBy } = timerApplication({ fifo, connectTo: other.app, to: 'Other' });
    await send(`cancel ${await setBy.handler(10)}`);
    await setBy.handler(HOUR);
    await app.settle();
    expect(other.rings).toEqual([HOUR * 1000]);
  });

  test('a timer is played whatever the idempotencyKey makes of its body', async () => {
    const onMessage = ({ body }, tx) => (body === 'set' ? tx.send('ring', { delay: 10 }) : tx.write(put(body)));
    const app = testApplication({ fifo, player: { onMessage, idempotencyKey: () => 'order-1' } });
    await app.send('set');
    await app.settle();
    expect(idsWritten(app)).toEqual(['ring']);
  });

  test('a delay may be a Date', async () => {
    const { app, rings, send } = timerApplication({ fifo });
    await send('ring', { delay: new Date(Date.now() + HOUR * 1000) });
    await app.settle();
    expect(rings[0] / 1000).toBeCloseTo(HOUR, -1);
  });

  test.each([-1, 366 * DAY, Number.NaN, '5', new Date(Number.NaN)])('a delay of %s is refused', async (delay) => {
    await expect(timerApplication({ fifo }).send('ring', { delay })).rejects.toThrow('at most 365 days');
  });
});

describe.each(['handler', 'client'])("a %s's timer in a conversation", (sender) => {
  test.each([
    ['a handler', ({ send }) => send('end')],
    ['the client', ({ app }) => app.client.conversation('A').end()],
    ['an operator', ({ app }) => app.operator.endConversation('A')],
  ])('is cancelled when %s ends that', async (_, end) => {
    const timers = timerApplication({ fifo: true });
    const { app, rings, setBy } = timers;
    await setBy[sender](60 * DAY);
    await end(timers);
    await app.advance(1000);
    expect(await app.scheduled()).toEqual([]);
    await app.operator.reopenConversation('A');
    await app.settle();
    expect(rings).toEqual([]);
  });

  test('does not run beside, or overtake, what was sent before it is due', async () => {
    async function onMessage({ body }, tx) {
      if (body === 'set') return tx.send('ring', { delay: 10 });
      if (body === 'slow') await app.sleep(5000);
      tx.write(put(body));
    }
    const app = testApplication({ fifo: true, player: { onMessage } });
    const conversation = app.client.conversation('A');
    await (sender === 'client' ? conversation.send('ring', { delay: 10 }) : conversation.send('set'));
    for (const [afterMs, body] of [
      [8000, 'slow'],
      [1000, 'before'],
      [2000, 'after'],
    ]) {
      await app.advance(afterMs);
      await conversation.send(body);
    }
    await app.settle();
    expect(idsWritten(app)).toEqual(['slow', 'before', 'ring', 'after']);
    expect(new Set(app.attempts.map(({ id }) => id)).size).toBe(app.attempts.length);
  });

  test('waits behind a message that is failing when it is due', async () => {
    const onMessage = ({ body }, tx) => {
      if (body === 'set') return tx.send('ring', { delay: 10 });
      if (body === 'slow' && tx.attempt < 4) throw new Error('boom');
      tx.write(put(body));
    };
    const app = testApplication({ fifo: true, player: { onMessage } });
    const conversation = app.client.conversation('A');
    await (sender === 'client' ? conversation.send('ring', { delay: 10 }) : conversation.send('set'));
    await conversation.send('slow');
    await app.advance(20_000);
    await conversation.send('last');
    await app.settle();
    expect(idsWritten(app)).toEqual(['slow', 'ring', 'last']);
  });
});

test('a timer that is set as its conversation ends is cancelled', async () => {
  const onMessage = (_, tx) => {
    tx.send('ring', { delay: 60 * DAY });
    tx.conversation.end();
  };
  const app = testApplication({ fifo: true, player: { onMessage } });
  await app.send('go');
  await app.advance(1000);
  expect(await app.scheduled()).toEqual([]);
  expect(app.attempts).toHaveLength(1);
});

test('a message can cancel the timer that has come due behind it', async () => {
  const onMessage = ({ body }, tx) => {
    if (body === 'paid' && tx.attempt < 4) throw new Error('boom');
    if (body === 'paid') tx.cancel('expiry');
    tx.write(put(body));
  };
  const app = testApplication({ fifo: true, player: { onMessage } });
  const conversation = app.client.conversation('A');
  await conversation.send('expire', { id: 'expiry', delay: 10 });
  await conversation.send('paid');
  await app.advance(20_000);
  await conversation.send('last');
  await app.settle();
  expect(idsWritten(app)).toEqual(['paid', 'last']);
  expect(await app.ports.store.counts()).toMatchObject({ held: 0, parked: 0 });
});
