import { defineComponent, NonRetryableError, recorder } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test, vi } from 'vitest';
import { supervise } from '../../../shared/supervisor/supervisor.ts';
import { idsWritten, MINUTE, put } from '../support.ts';

const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** Two components. `Pay` fails while `state.fails` says so. */
function shop(options = {}) {
  const state = { fails: (_id) => new Error('The bank is down.') };
  const run = (fails) => (_, tx) => {
    const error = fails(tx.id);
    if (error) throw error;
    tx.write(put(tx.id));
  };
  const components = [
    defineComponent({ name: 'Pay', methods: { run: run((id) => state.fails(id)) } }),
    defineComponent({ name: 'Ship', methods: { run: run(() => undefined) } }),
  ];
  const app = testApplication({ circuitBreaker: { failures: 5 }, ...options, player: { components } });
  async function send(component, prefix, count, gapMs = 2000) {
    for (let index = 0; index < count; index++) {
      const calls = recorder(component);
      calls.run();
      await app.send(calls, { id: `${prefix}-${index}` });
      await app.advance(gapMs);
    }
  }
  const changes = () => app.events.flatMap((event) => event['detail-type'].match(/^Circuit (.*)/)?.[1] ?? []);
  return { app, state, send, changes };
}

test('a circuit opens for its own component, with the cause, and holds back what is on the ladder too', async () => {
  const { app, state, send, changes } = shop({ exceptionClass: { onMessage() {} } });
  await send('Pay', 'pay', 8);
  expect(app.eventsOf('Circuit Opened')).toMatchObject([{ circuit: 'Pay', error: { message: 'The bank is down.' } }]);

  const aborts = app.eventsOf('Transaction Aborted').length;
  await send('Ship', 'ship', 1, 1);
  expect(idsWritten(app)).toEqual(['ship-0']);
  await app.advance(5 * HOUR);
  expect([app.statusOf('pay-0'), app.statusOf('pay-7')]).toEqual(['paused', 'paused']);
  expect(app.eventsOf('Transaction Aborted')).toHaveLength(aborts);

  state.fails = () => undefined;
  await app.advance(MINUTE);
  expect([idsWritten(app).length, changes()]).toEqual([9, ['Opened', 'Closed']]);
});

test('probes take the newest message first, and then the others in turn', async () => {
  const { app, send } = shop();
  await send('Pay', 'pay', 8);
  const before = app.attempts.length;
  await app.advance(2 * MINUTE);
  expect(app.attempts.slice(before).map(({ id }) => id)).toEqual(['pay-7', 'pay-6', 'pay-5', 'pay-4']);
});

test('rejections are no evidence', async () => {
  const { state, send, changes } = shop();
  state.fails = () => new NonRetryableError('No.');
  await send('Pay', 'pay', 20);
  expect(changes()).toEqual([]);
});

test('healthy messages cost no more than with no breaker, also some time after a failure', async () => {
  const usageWith = async (circuitBreaker) => {
    const { app, state, send } = shop({ circuitBreaker });
    state.fails = (id) => id === 'first-0' && new Error('Once.');
    await send('Pay', 'first', 1);
    await app.settle();
    const before = app.usage;
    await send('Pay', 'pay', 20);
    return Object.entries(app.usage).map(([name, value]) => value - before[name]);
  };
  expect(await usageWith(true)).toEqual(await usageWith(false));
});

test('the backlog is resumed oldest first, in waves that grow', async () => {
  const { app, state, send } = shop();
  await send('Pay', 'first', 5);
  await send('Pay', 'pay', 150, 1);
  await app.advance(5 * MINUTE);
  state.fails = () => undefined;
  const before = app.attempts.length;
  await app.settle();
  const [, ...resumed] = app.attempts.slice(before);
  const waves = [...new Set(resumed.map(({ atMs }) => atMs))].map((at) => resumed.filter(({ atMs }) => atMs === at));
  expect(waves.map(({ length }) => length)).toEqual([10, 20, 40, 80, 4]);
  expect(waves[0][0].id).toBe('first-0');
});

test('a backlog that was succeeding and then stops opens the circuit again', async () => {
  const { app, state, send, changes } = shop();
  await send('Pay', 'first', 5);
  await send('Pay', 'pay', 300, 1);
  state.fails = () => idsWritten(app).length > 20 && new Error('Down again.');
  await app.advance(HOUR);
  expect([changes(), app.deadQueue]).toEqual([['Opened', 'Closed', 'Opened'], []]);
});

test('after maxOpen the ladder resumes, and new failures do not open it again', async () => {
  const { app, send, changes } = shop();
  await send('Pay', 'pay', 8);
  await app.advance(DAY + MINUTE);
  await send('Pay', 'later', 10);
  await app.settle();
  expect(changes()).toEqual(['Opened', 'Closed']);
  expect(app.eventsOf('Message Dead Lettered').map(({ attempt }) => attempt)).toEqual(Array(18).fill(18));
});

test('a circuit whose ticket is lost goes on after the supervisor has stepped in', async () => {
  const { app, state, send } = shop();
  await send('Pay', 'pay', 8);
  app.ports.queues.remove('input');
  app.ports.queues.add('input');
  state.fails = () => undefined;
  await app.advance(4 * MINUTE);
  expect(idsWritten(app)).toHaveLength(8);
});

describe.each([false, true])("SQS's retention (fifo: %s)", (fifo) => {
  const bodies = Array.from({ length: 25 }, (_, index) => `m${index}`);
  const player = { idempotencyKey: ({ body }) => body, onMessage: ({ body }, tx) => tx.write(put(body)) };
  const sendAll = async (app) => {
    for (const body of [...bodies, 'm0']) await app.sendRaw(body, { group: fifo ? 'A' : undefined });
  };

  test('loses nothing of a queue that stays off for a month', async () => {
    const app = testApplication({ fifo, player });
    await app.operator.disableQueue();
    await sendAll(app);
    await app.advance(6 * DAY);
    expect(app.ports.queues.messages('input')).toHaveLength(26);
    await app.advance(24 * DAY);
    await app.operator.enableQueue();
    await app.settle();
    expect(fifo ? idsWritten(app) : idsWritten(app).toSorted()).toEqual(fifo ? bodies : bodies.toSorted());
  });

  test('loses nothing while the player cannot start, on a queue that keeps messages for two days', async () => {
    const app = testApplication({ fifo, player });
    const { queues, mappings, player: lambda } = app.ports;
    const depth = queues.depth.bind(queues);
    vi.spyOn(queues, 'depth').mockImplementation(async (queue) => ({ ...(await depth(queue)), retentionMs: 2 * DAY }));
    const reason = { name: 'Runtime.ImportModuleError', message: 'No.' };
    const broken = [
      vi.spyOn(lambda, 'probe').mockResolvedValue({ status: 'failed', reason }),
      vi.spyOn(mappings, 'polls').mockReturnValue(false),
    ];
    async function rounds(count) {
      for (let round = 0; round < count; round++) {
        await Promise.all([supervise(app.ports, app.ports.clock.now() + MINUTE), app.advance(HOUR)]);
      }
    }
    await sendAll(app);
    await rounds(26);
    expect([queues.messages('input'), mappings.allAre(false)]).toEqual([[], true]);

    for (const spy of broken) spy.mockRestore();
    await rounds(3);
    expect(idsWritten(app).toSorted()).toEqual(bodies.toSorted());
  });
});

test('the time that a message was paused does not count as its wait on the ladder', async () => {
  const { app, state, send } = shop();
  await send('Pay', 'pay', 8);
  await app.advance(5 * HOUR);
  state.fails = (id) => (id === 'pay-0' ? new Error('Still.') : undefined);
  await app.advance(5 * MINUTE);
  await Promise.all([supervise(app.ports, app.ports.clock.now() + MINUTE), app.advance(1000)]);
  expect(app.statusOf('pay-0')).toBe('waiting');
  expect(app.ports.monitor.latest.OldestWaitSeconds).toBeLessThan(6 * 60);
});
