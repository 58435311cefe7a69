import { defineComponent, recorder } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test, vi } from 'vitest';
import { ifAllowed } from '../../../cli/run.ts';
import { close } from '../../../cli/verbs/circuit.ts';
import { status } from '../../../cli/verbs/status.ts';
import { mayWrite } from '../../../shared/aws/write-probe.ts';
import { explain } from '../../../shared/operator/index.ts';
import { supervise } from '../../../shared/supervisor/supervisor.ts';
import { failure, stubAws } from '../../support/stub-aws.ts';
import { idsWritten, MINUTE, put } from '../support.ts';
import { terminalOf } from './support.ts';

/** Two components, which fail while `state.down` is set. */
function shop(options = {}) {
  const state = { down: false };
  const run = (_, tx) => {
    if (state.down) throw new Error('The bank is down.');
    tx.write(put(tx.id));
  };
  const components = ['Pay', 'Ship'].map((name) => defineComponent({ name, methods: { run } }));
  const app = testApplication({ ...options, player: { components } });
  async function send(component, ...ids) {
    for (const id of ids) {
      const calls = recorder(component);
      calls.run();
      await app.send(calls, { id });
      await app.advance(2000);
    }
  }
  const open = (name, reason = 'upgrade') => app.operator.command({ verb: 'openCircuit', name, reason });
  return { app, operator: app.operator, state, send, open };
}

async function all(iterable) {
  const found = [];
  for await (const one of iterable) found.push(one);
  return found;
}

describe('a circuit by hand', () => {
  test('holds its own messages until it is closed, and says who got there first', async () => {
    const { app, operator, send, open } = shop();
    expect(await open('Pay')).toMatchObject({ result: 'done' });
    await send('Pay', 'pay');
    await send('Ship', 'ship');
    expect(idsWritten(app)).toEqual(['ship']);
    expect(await open('Pay', 'again')).toEqual({
      result: 'already',
      message: expect.stringMatching(/test opened it \("upgrade"\)\. Your reason was not kept\.$/),
    });

    const [{ since }] = (await operator.status()).circuits;
    const stale = await operator.command({ verb: 'closeCircuit', name: 'Pay', openSince: since - 1 });
    expect(stale.result).toBe('not-done');
    expect(await close(terminalOf(app), 'App', 'Pay', {})).toBe('ok');
    expect(await operator.status()).toMatchObject({ circuits: [{ state: 'resuming', paused: 1 }], healthy: true });
    await app.settle();
    expect([idsWritten(app).length, (await operator.status()).circuits]).toEqual([2, []]);
    expect(await operator.command({ verb: 'closeCircuit', name: 'Pay' })).toMatchObject({ result: 'already' });
  });

  test('says when its name matches no component that has been seen, and refuses an empty one', async () => {
    const { state, send, open } = shop();
    state.down = true;
    await send('Pay', 'pay');
    expect((await open('pay')).message).toMatch(/No component named "pay".*Seen: Pay\.$/);
    for (const name of ['Pay', 'onMessage']) expect((await open(name)).message).not.toMatch(/spelling/);
    await expect(open('')).rejects.toThrow('named as its component');
  });
});

test('status shows an open circuit with its cause, the number waiting and the last probe, and fails a check', async () => {
  const { app, state, send } = shop({ circuitBreaker: { failures: 2 } });
  state.down = true;
  await send('Pay', 'a', 'b', 'c', 'd');
  await app.advance(3 * MINUTE);
  const terminal = terminalOf(app);
  expect(await status(terminal, 'App', { check: true })).toBe('unhealthy');
  expect(terminal.text()).toMatch(
    /Pay is OPEN.*\nCause.*bank is down.*\nPaused:? +4\nLast probe.*, [a-d]: .*bank is down/,
  );
});

test('status warns while the supervisor rescues messages, and they can be listed', async () => {
  const { app, operator, send } = shop();
  await operator.disableQueue();
  await send('Pay', 'pay');
  await app.advance(8 * 24 * 60 * MINUTE);
  await Promise.all([supervise(app.ports, app.ports.clock.now() + MINUTE), app.advance(5 * MINUTE)]);
  const { warnings, circuits } = await operator.status();
  expect([warnings.map(({ code }) => code), circuits]).toMatchObject([['rescuing', 'queue-off'], [{ paused: 1 }]]);
  expect((await operator.list()).entries).toMatchObject([{ id: 'pay', status: 'paused' }]);
});

test('paused messages of several circuits are listed, grouped, exported, edited and discarded', async () => {
  const { app, operator, send, open } = shop();
  await open('Pay');
  await open('Ship');
  await send('Pay', 'a');
  await send('Ship', 'b');
  await send('Pay', 'c');
  const first = await operator.list({}, { limit: 2 });
  const second = await operator.list({}, { cursor: first.cursor });
  expect([...first.entries, ...second.entries].map(({ id }) => id)).toEqual(['c', 'b', 'a']);
  expect((await operator.groups()).groups.map(({ count }) => count)).toEqual([2, 1]);
  expect(await operator.discard({ all: true }, { reason: 'test' })).toMatchObject({ done: 0 });

  const [exported] = await all(operator.export({ filter: { status: 'paused', component: 'Ship' } }));
  expect(await operator.send([exported])).toMatchObject({ skipped: 1 });
  expect(await operator.send([{ ...exported, attributes: { note: 'x' } }])).toMatchObject({ editedInPlace: 1 });
  const { taken } = await operator.replay('b');
  await app.advance(2000);
  expect(await operator.outcomes(taken)).toMatchObject([{ outcome: 'paused' }]);

  const filter = { status: 'paused', component: 'Pay' };
  expect(await operator.discard({ filter }, { reason: 'test' })).toMatchObject({ done: 2 });
  expect((await operator.status()).circuits.map(({ paused }) => paused)).toEqual([0, 1]);
});

describe('attempts that do not change the index', () => {
  async function retrying() {
    const made = shop();
    made.state.down = true;
    await made.send('Pay', 'pay');
    await made.app.advance(10_000);
    return made;
  }

  test('are reported by watch, which leaves the record alone until one is due', async () => {
    const { app, operator } = await retrying();
    const happenings = operator.watch({ intervalMs: 1 })[Symbol.asyncIterator]();
    await operator.command({ verb: 'disableQueue' });
    await happenings.next();
    const get = vi.spyOn(app.ports.store, 'get');
    await app.advance(1000);
    await operator.enableQueue();
    expect((await happenings.next()).value.type).toBe('queue-enabled');
    expect(get.mock.calls.flat(2).map(({ pk }) => pk)).not.toContain('message#pay');
    expect(get).toHaveBeenCalled();

    for (const attempt of [4, 5]) {
      await app.advance(MINUTE);
      expect((await happenings.next()).value).toMatchObject({ type: 'aborted', attempt });
    }
  });

  test("count for a group's last seen", async () => {
    const { app, operator } = await retrying();
    await app.advance(2 * MINUTE);
    const { history } = await operator.show('pay');
    expect((await operator.groups()).groups).toMatchObject([
      { lastSeenAt: history.at(-1).at, example: { attempts: 5 } },
    ]);
  });
});

describe('a caller who may only inspect', () => {
  test.each([
    ['ConditionalCheckFailedException', true],
    ['AccessDeniedException', false],
  ])('is told apart by a delete that cannot succeed: %s', async (code, allowed) => {
    const { config, requests } = await stubAws(failure(code));
    expect(await mayWrite('Table', config)).toBe(allowed);
    const ConditionExpression = 'attribute_exists(pk) AND attribute_not_exists(pk)';
    expect(requests).toMatchObject([{ operation: 'DeleteItem', input: { ConditionExpression } }]);
  });

  test('is not assumed from another fault', async () => {
    const { config } = await stubAws(failure('ExpiredTokenException'));
    await expect(mayWrite('Table', config)).rejects.toThrow('ExpiredToken');
  });

  test('is refused a command before it starts, but not a dry run', async () => {
    const session = { operator: () => ({ mayCommand: async () => false }) };
    const verb = vi.fn(async () => 'ok');
    const refusal = await ifAllowed(verb)(session, 'App', {}).catch(explain);
    expect([refusal, verb.mock.calls]).toEqual([
      { code: 'denied', message: expect.stringMatching(/grantOperate/) },
      [],
    ]);
    expect(await ifAllowed(verb)(session, 'App', { dryRun: true })).toBe('ok');
  });
});
