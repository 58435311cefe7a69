import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test, vi } from 'vitest';
import { handlersFrom } from '../../../shared/player/handlers.ts';
import { playBatch } from '../../../shared/player/player.ts';
import { failing, idsWritten, MINUTE, put } from '../support.ts';

const bodies = Array.from({ length: 10 }, (_, index) => `m${index}`);

test('Lambda throttles for an hour', async () => {
  const app = testApplication({ player: { onMessage: failing(() => false) } });
  await app.client.sendAll(bodies);
  for (let throttles = 0; throttles < 60; throttles++) {
    await app.ports.queues.receive('input', MINUTE);
    await app.ports.clock.advance(MINUTE);
  }
  await app.settle();
  expect([idsWritten(app), app.events]).toEqual([bodies, []]);
});

test.each([
  ['store', 'get'],
  ['store', 'commit'],
  ['queues', 'send'],
  ['bus', 'publish'],
])('our %s.%s fails for half an hour', async (port, method) => {
  const app = testApplication({
    retry: { inputAttempts: 1 },
    player: { onMessage: failing(({ body }, tx) => body === 'm0' && tx.attempt === 1) },
  });
  const [flaky] = await app.client.sendAll(bodies);
  const outage = vi.spyOn(app.ports[port], method).mockRejectedValue(new Error('Service unavailable'));
  await app.advance(30 * MINUTE);
  expect(outage).toHaveBeenCalled();
  outage.mockRestore();
  await app.settle();

  expect(idsWritten(app).toSorted()).toEqual(bodies);
  expect(app.eventsOf('Transaction Aborted')).toMatchObject([{ messageId: flaky }]);
});

test.each([
  ['a second, and no handler runs twice', 1000, 10],
  ['twenty minutes, and no attempt is counted', 20 * MINUTE, expect.any(Number)],
])("the handlers' own table is busy for %s", async (_, busyMs, runs) => {
  const app = testApplication({ player: { onMessage: failing(() => false) } });
  const commit = app.ports.store.commit.bind(app.ports.store);
  const busy = { type: 'busy', reason: { name: 'ThrottlingError', message: 'Slow down' } };
  app.ports.store.commit = async (actions) => {
    const reasons = actions.map(({ type }) => (type === 'write' ? busy : undefined));
    return app.elapsedMs < busyMs && reasons.some(Boolean) ? { status: 'cancelled', reasons } : commit(actions);
  };
  await app.client.sendAll(bodies);
  await app.settle();
  expect([idsWritten(app).toSorted(), app.attempts.length, app.events]).toEqual([bodies, runs, []]);
});

test('a large body that is stored again and again during an outage leaves nothing behind in S3', async () => {
  const app = testApplication({ player: { onMessage: failing((_, tx) => tx.attempt === 1) } });
  const puts = vi.spyOn(app.ports.blobs, 'put');
  const outage = vi.spyOn(app.ports.store, 'commit').mockRejectedValue(new Error('down'));
  await app.send('x'.repeat(100_000));
  await app.advance(30 * MINUTE);
  outage.mockRestore();
  await app.settle();
  expect(puts.mock.calls.length).toBeGreaterThan(3);
  for (const [key] of puts.mock.calls) expect(await app.ports.blobs.get(key)).toBeUndefined();
});

test('a stuck outbox is measured, and emptied once the bus is back', async () => {
  const app = testApplication({ player: { onMessage() {} } });
  const outage = vi.spyOn(app.ports.bus, 'publish').mockRejectedValue(new Error('down'));
  await app.sendRaw('{"sqs-antidote":');
  await app.advance(10 * MINUTE);
  expect(app.ports.monitor.latest).toMatchObject({ StuckOutboxes: 1, DeadRecords: 1 });
  outage.mockRestore();
  await app.settle();
  expect(app.eventsOf('Message Dead Lettered')).toHaveLength(1);
});

test.each([
  ['queues', 'send'],
  ['bus', 'publish'],
])('%s.%s answers 200 with an entry failed', async (port, method) => {
  const app = testApplication({
    retry: { inputAttempts: 1 },
    player: { onMessage: failing((_, tx) => tx.attempt === 1) },
  });
  await app.client.sendAll(bodies);
  const call = app.ports[port][method].bind(app.ports[port]);
  const spy = vi
    .spyOn(app.ports[port], method)
    .mockImplementationOnce(async (...args) => [
      { status: 'failed', reason: { name: 'InternalError', message: 'Try again' } },
      ...(await call(...args.slice(0, -1), args.at(-1).slice(1))),
    ]);
  await app.advance(2 * MINUTE);

  expect(spy.mock.calls.map((args) => args.at(-1).length).toSorted()).toContain(1);
  expect([app.attempts.length, app.writes.length, app.events.length]).toEqual([20, 10, 20]);
});

describe('timeouts', () => {
  test('a timed-out attempt finishes after its retry has committed', async () => {
    let finishLate = () => {};
    const signals = [];
    const onMessage = async (_, tx) => {
      signals.push(tx.signal);
      if (tx.attempt === 1) await new Promise((resolve) => (finishLate = resolve));
      tx.write(put(tx.attempt));
    };
    const app = testApplication({ patienceMs: 1, player: { onMessage } });
    await app.send('slow');
    await app.settle();
    finishLate();
    await app.advance(MINUTE);

    expect(idsWritten(app)).toEqual([2]);
    expect(app.attempts).toMatchObject([{ error: { name: 'HandlerTimeoutError' } }, { atMs: 30_000 }]);
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, false]);
  });

  test('a handler that timed out in an earlier invocation kills the process while another message runs alone', async () => {
    const { ports } = testApplication({ player: { onMessage() {} } });
    const commit = ports.store.commit.bind(ports.store);
    let dead = false;
    ports.store.commit = (actions) => (dead ? new Promise(() => {}) : commit(actions));
    const invoke = async (onMessage) => {
      dead = false;
      const deliveries = await ports.queues.receive('input', MINUTE, 1);
      void playBatch(ports, handlersFrom({ onMessage }), deliveries, { deadline: ports.clock.now() + MINUTE });
      await ports.clock.advance(2 * MINUTE);
    };
    const send = (body) => ports.queues.send('input', [{ payload: { body, attributes: {} } }]);

    await send('hangs');
    await invoke(() => new Promise(() => {}));
    ports.queues.remove('input');
    ports.queues.add('input');
    await send('innocent');
    for (let crashes = 0; crashes < 4; crashes++)
      await invoke(() => {
        dead = true;
      });

    expect(ports.bus.events.map(({ detail }) => detail.error.name)).toEqual(['HandlerTimeoutError']);
  });

  test('a handler starts only with its whole timeout left, and waiting for that is free', async () => {
    const onMessage = ({ body }, tx) =>
      new Promise((resolve) => app.ports.clock.after(20_000, resolve)).then(() => tx.write(put(body)));
    const app = testApplication({ concurrency: 1, patienceMs: 0, player: { onMessage } });
    await app.client.sendAll(bodies);
    await app.settle();
    expect([idsWritten(app).toSorted(), app.attempts.length, app.events]).toEqual([bodies, 10, []]);
  });
});

test('the kit waits for a handler that does real I/O', async () => {
  const onMessage = async (_, tx) =>
    tx.write(put((await import('node:fs/promises').then((fs) => fs.stat('.'))).isDirectory()));
  const app = testApplication({ player: { onMessage } });
  await app.send('look');
  await app.settle();
  expect([idsWritten(app), app.events]).toEqual([[true], []]);
});
