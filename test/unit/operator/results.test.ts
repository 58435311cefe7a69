import { RetryAfterError } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { discard, replay } from '../../../cli/verbs/commands.ts';
import { show } from '../../../cli/verbs/conversation.ts';
import { mappingStateOnce } from '../../../shared/aws/mappings.ts';
import { sqsQueues } from '../../../shared/aws/queues.ts';
import { explain } from '../../../shared/operator/index.ts';
import { operatorOver } from '../../../shared/operator/operator.ts';
import { MappingStates } from '../../../shared/operator/status/mapping-states.ts';
import { failure, stubAws } from '../../support/stub-aws.ts';
import { idsWritten, MINUTE, put } from '../support.ts';
import { driven, givenBy, terminalOf, withDead } from './support.ts';

const many = (length) => Object.fromEntries(Array.from({ length }, (_, n) => [`m${n}`, 'x']));

/** Lets the application run, a second at a time, until the work has settled. */
async function whileRunning(app, work) {
  let done = false;
  const result = work.finally(() => (done = true));
  while (!done) await app.advance(1000);
  return result;
}

describe('replay --wait', () => {
  test.each([
    [[], 'ok', '2 committed:'],
    [['b'], 'failed-again', /1 died again; 1 committed:\n +b +died again +Error: Still broken\n +a +committed/],
  ])('follows what it took, when %j fail again', async (failing, exit, text) => {
    const app = await withDead({ a: 'a', b: 'b' });
    app.handler.fails = ({ id }) => failing.includes(id) && new Error('Still broken');
    const session = terminalOf(app);
    expect(await whileRunning(app, replay(session, 'App', [], { all: true, wait: true }))).toBe(exit);
    expect(session.text()).toMatch(text);
  });

  test('does not wait for a queue that is off', async () => {
    const app = await withDead({ a: 'a' });
    await app.operator.disableQueue();
    const session = terminalOf(app);
    expect(await replay(session, 'App', ['a'], { wait: true })).toBe('pending');
    expect(session.text()).toMatch(/not played yet.*The queue is off/s);
  });

  test('ends when a message fails with attempts left, or is held behind one', async () => {
    const app = await withDead({ a: 'a', b: 'b' }, { fifo: true, retry: { queues: [0], inputAttempts: 1 } });
    const { taken } = await app.operator.replay({ ids: ['a', 'b'] });
    expect(await whileRunning(app, app.operator.follow(taken))).toMatchObject([
      { outcome: 'retrying' },
      { outcome: 'held' },
    ]);
  });
});

describe('a message behind one that', () => {
  test('was moved, and has not failed since, is still to be played', async () => {
    const app = await withDead({ a: 'a', b: 'b' }, { fifo: true, retry: { queues: [0], inputAttempts: 1 } });
    const { taken } = await app.operator.move({ ids: ['a', 'b'] }, { to: 0 });
    expect(await app.operator.outcomes(taken)).toMatchObject([{ outcome: 'pending' }, { outcome: 'pending' }]);
  });

  test('is paused waits for the circuit', async () => {
    const app = await withDead({ a: 'a', b: 'b' }, { fifo: true });
    await app.operator.command({ verb: 'openCircuit', name: 'onMessage' });
    const { taken } = await app.operator.replay({ ids: ['a', 'b'] });
    await app.advance(1000);
    expect(await app.operator.outcomes(taken)).toMatchObject([{ outcome: 'paused' }, { outcome: 'paused' }]);
    expect(await app.operator.showConversation('c')).toMatchObject({ waitsFor: 'circuit' });
  });

  test('has asked to wait is held by that message', async () => {
    const app = await withDead({ a: 'a', b: 'b' }, { fifo: true });
    app.handler.fails = () => new RetryAfterError('Slow down.', { retryAfter: 600, countsAsAttempt: false });
    await app.operator.replay('a');
    await app.advance(1000);
    expect(await app.operator.showConversation('c')).toMatchObject({ waitsFor: 'message' });
  });
});

describe('a command that is cut short says what it did:', () => {
  test('Ctrl-C while its only message is being stored', async () => {
    const app = await withDead({ a: 'a' });
    const controller = new AbortController();
    const commit = app.ports.store.commit.bind(app.ports.store);
    vi.spyOn(app.ports.store, 'commit').mockImplementation((...args) => {
      controller.abort();
      return commit(...args);
    });
    expect(await app.operator.replay('a', { signal: controller.signal })).toMatchObject({ done: 1 });
  });

  test('Ctrl-C before that', async () => {
    const app = await withDead({ a: 'a' });
    expect(await app.operator.replay('a', { signal: AbortSignal.abort() })).toMatchObject({
      done: 0,
      stopped: 'aborted',
    });
    expect(await app.operator.show('a')).toMatchObject({ status: 'dead' });
  });

  test('a fault in reading the next messages', async () => {
    async function failingReplay(_, { onProgress }) {
      onProgress({ done: 40, skipped: 0, failed: 0 });
      throw new Error('The index cannot be read');
    }
    const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    onTestFinished(() => stderr.mockRestore());
    const session = { ...terminalOf({ operator: { replay: failingReplay } }), wantsPreview: false };
    await expect(replay(session, 'App', [], { all: true })).rejects.toThrow('cannot be read');
    expect(stderr).toHaveBeenCalledWith('The command had already taken effect for 40 messages.\n');
  });
});

describe('ending a conversation that never pauses', () => {
  /** Each of the first `races` writes of the command comes just after the player has committed one more message. */
  async function endAfterLosing(races) {
    const app = await withDead({}, { fifo: true });
    app.handler.fails = () => undefined;
    const playOne = () => app.send('x', { conversation: 'c' }).then(() => app.advance(10));
    await playOne();
    let lost = 0;
    const real = app.ports.store;
    const store = {
      get: (...args) => real.get(...args),
      async commit(...args) {
        if (lost++ < races) await playOne();
        return real.commit(...args);
      },
    };
    const clock = { now: () => app.ports.clock.now(), after: (_, call) => void setImmediate(call) };
    const operator = operatorOver(async () => ({ ...app.ports, store, clock }), 'test');
    return operator.command({ verb: 'endConversation', handle: 'c' });
  }

  test('keeps trying until there is a gap', async () => {
    expect(await endAfterLosing(30)).toMatchObject({ result: 'done' });
  });

  test('says that it was not done, and what works, if there is none', async () => {
    expect(await endAfterLosing(Infinity)).toMatchObject({
      result: 'not-done',
      message: expect.stringContaining('Turn the queue off'),
    });
  });
});

describe('a command that comes second says who was first:', () => {
  test('end', async () => {
    const app = await withDead({ a: 'a' }, { fifo: true });
    const end = (code) => ({ verb: 'endConversation', handle: 'c', error: { code, description: 'why' } });
    expect(await givenBy('ann', app, (operator) => operator.command(end(5)))).toMatchObject({ result: 'done' });
    expect(await app.operator.command(end(127))).toEqual({
      result: 'already',
      message: 'c had already ended: ann ended it with error 5 ("why"). Your error was not kept.',
    });
  });

  test('turn off, and turn on', async () => {
    const app = await withDead({});
    await givenBy('ann', app, (operator) => operator.disableQueue({ reason: 'bad deploy' }));
    const message = expect.stringContaining('ann turned it off ("bad deploy")');
    expect(await app.operator.command({ verb: 'disableQueue' })).toEqual({ result: 'already', message });
    expect(await app.operator.command({ verb: 'enableQueue', offSince: 1 })).toEqual({ result: 'not-done', message });
  });

  test('discard', async () => {
    const app = await withDead({ a: 'a' });
    await givenBy('ann', app, (operator) => operator.discard('a', { reason: 'refunded' }));
    const session = terminalOf(app);
    await discard(session, 'App', ['a'], { reason: 'mine' });
    expect(session.text()).toContain('ann discarded it ("refunded")');
  });
});

test('a command that is stored before AWS fails says so, and does finish', async () => {
  const app = await withDead({ a: 'a' });
  app.handler.fails = () => undefined;
  const outage = vi.spyOn(app.ports.queues, 'send').mockRejectedValue(new Error('down'));
  const session = terminalOf(app);
  expect(await replay(session, 'App', ['a'], {})).toBe('ok');
  expect(session.text()).toMatch(/Replayed 1 message.*It is stored/s);
  outage.mockRestore();
  await app.advance(10 * MINUTE);
  expect(idsWritten(app)).toEqual(['a']);
});

test('a write that AWS does not confirm is not called undone', async () => {
  const app = await withDead({});
  vi.spyOn(app.ports.store, 'commit').mockRejectedValue(new Error('socket hang up'));
  const error = await app.operator.command({ verb: 'disableQueue' }).catch(explain);
  expect(error.message).toContain('may or may not be stored');
});

describe('with the queue off', () => {
  test('a conversation whose dead head is discarded waits for the queue', async () => {
    const app = await withDead({ a: 'a', b: 'b' }, { fifo: true });
    await app.operator.disableQueue();
    expect(await app.operator.showConversation('c')).toMatchObject({ waitsFor: 'message' });
    const session = terminalOf(app);
    await discard(session, 'App', ['a'], { reason: 'poison' });
    await show(session, 'App', 'c', {});
    expect(session.text()).toMatch(/The queue is off.*They wait only for the queue/s);
  });

  test('ending a long conversation is still finishing', async () => {
    const app = await withDead(many(105), { fifo: true });
    await app.operator.disableQueue();
    expect(await app.operator.command({ verb: 'endConversation', handle: 'c' })).toEqual({
      result: 'finishing',
      message: expect.stringContaining('(5) will be discarded once the queue is turned on'),
    });
    expect((await app.operator.listConversations()).entries).toMatchObject([{ ended: { by: expect.any(String) } }]);
  });
});

describe('reopening a two-sided conversation', () => {
  const reopen = { verb: 'reopenConversation', handle: 'c' };

  async function endedAtStore() {
    const player = { onMessage: ({ body }, tx) => tx.write(put(body)) };
    const desk = testApplication({ applicationName: 'Desk', fifo: true, player });
    const store = testApplication({ applicationName: 'Store', fifo: true, player, connectTo: desk });
    await store.client.conversation('c', { from: 'Desk' }).send('hello');
    await store.settle();
    await store.operator.endConversation('c');
    await store.settle();
    const statuses = () =>
      Promise.all([store, desk].map(async (app) => (await app.operator.showConversation('c')).status));
    return { desk, store, statuses };
  }

  test.each([
    ['store', 'desk'],
    ['desk', 'store'],
  ])('at the %s reopens the %s too', async (here, there) => {
    const sides = await endedAtStore();
    expect(await sides.statuses()).toEqual(['ended', 'ended']);
    const operator = operatorOver(async () => sides[here].ports, 'ann', { portsOf: async () => sides[there].ports });
    expect(await driven(sides[here], operator.command(reopen))).toMatchObject({ result: 'done' });
    expect(await sides.statuses()).toEqual(['open', 'open']);
  });

  test('changes nothing if the other side cannot be reached, unless asked to', async () => {
    const { store, statuses } = await endedAtStore();
    const message = expect.stringMatching(/Desk.* discards? what follows/);
    expect(await store.operator.command(reopen)).toEqual({ result: 'not-done', message });
    expect(await statuses()).toEqual(['ended', 'ended']);
    expect(await store.operator.command({ ...reopen, thisSideOnly: true })).toEqual({ result: 'done', message });
    expect(await statuses()).toEqual(['open', 'ended']);
  });
});

describe('send', () => {
  async function exportOf(app) {
    const drafts = [];
    for await (const draft of app.operator.export({ all: true })) drafts.push(draft);
    return drafts;
  }

  test('skips a message that somebody has replayed since the export, and that died again', async () => {
    const app = await withDead({ a: 'a' });
    const drafts = await exportOf(app);
    await givenBy('ann', app, (operator) => operator.replay('a'));
    await app.settle();
    const changed = [{ id: 'a', message: expect.stringContaining('ann replayed it, then it died') }];
    expect(await app.operator.send(drafts)).toMatchObject({ done: 0, changed });
  });

  test('leaves out an unchanged id conflict, and takes a corrected one', async () => {
    const app = await withDead({});
    app.handler.fails = () => undefined;
    for (const body of ['first', 'second']) {
      await app.send(body, { id: 'a' });
      await app.settle();
    }
    const [draft] = await exportOf(app);
    expect(await app.operator.send([draft])).toMatchObject({ done: 0, skipped: 0, leftOut: 1 });
    expect(await app.operator.send([{ ...draft, body: 'third' }])).toMatchObject({ edited: 1, leftOut: 0 });
  });

  test('refuses a message that has no room for its id', async () => {
    const app = await withDead({});
    const full = { body: 'a', attributes: many(10) };
    await expect(app.operator.send([{ body: 'b' }, full])).rejects.toThrow(/Message 2: .*twice.*Nothing was sent/);
    expect(await app.operator.send([{ ...full, id: 'a' }])).toMatchObject({ sent: 0, failed: 1 });
    expect(await app.operator.send([full], { newIds: true })).toMatchObject({ sent: 1 });
  });

  test.each([false, true])("gives a received message SQS's id, and its group if FIFO is %s", async (fifo) => {
    const app = await withDead({}, { fifo });
    await app.operator.send([{ body: 'a', received: { messageId: 'sqs-1', group: 'g' } }]);
    await app.settle();
    expect((await app.operator.show('sqs-1')).conversation).toBe(fifo ? 'g' : undefined);
  });
});

test('each receive keeps the value of an attribute named __proto__', async () => {
  const reply = (value) => ({
    body: `{"Messages":[{"MessageId":"1","Body":"a","MD5OfBody":"0cc175b9c0f1b6a831c399e269772661","MessageAttributes":{"__proto__":{"DataType":"String","StringValue":"${value}"},"b":{"DataType":"Binary","BinaryValue":"AAE="}}}]}`,
  });
  const { config } = await stubAws(reply('x'), reply('y'));
  const queues = sqsQueues({}, config);
  for (const stringValue of ['x', 'y']) {
    const [{ payload }] = await queues.receive({ url: `${config.endpoint}/0/queue` }, 1000);
    expect(Object.entries(payload.attributes)).toEqual([
      ['__proto__', { dataType: 'String', stringValue }],
      ['b', { dataType: 'Binary', binaryValue: 'AAE=' }],
    ]);
  }
});

describe("the mappings' states", () => {
  test('are unknown after a throttle, with no retry, and a denial is an error', async () => {
    const { config, requests } = await stubAws(
      failure('TooManyRequestsException', {}, 429),
      failure('AccessDeniedException', {}, 403),
    );
    expect(await mappingStateOnce(config)('a')).toBe('unknown');
    expect(requests).toHaveLength(1);
    await expect(mappingStateOnce(config)('a')).rejects.toThrow('AccessDenied');
  });

  test('of 20 applications, polled every 2 s, take under 2 calls a second, and all become known', async () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const states = new MappingStates();
    const read = vi.fn(async () => 'on');
    const applications = Array.from({ length: 20 }, (_, app) => Array.from({ length: 6 }, (_, n) => `${app}-${n}`));
    let last = Promise.resolve([]);
    for (let seconds = 2; seconds <= 110; seconds += 2) {
      last = Promise.all(applications.map((ids) => states.of(ids, read, 0, {})));
      await vi.advanceTimersByTimeAsync(2000);
      if (seconds >= 10) expect(read.mock.calls.length).toBeLessThan(2 * seconds);
    }
    expect(new Set((await last).flat().map(({ state }) => state))).toEqual(new Set(['on']));
  });
});
