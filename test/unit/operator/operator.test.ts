import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test, vi } from 'vitest';
import { Engine } from '../../../shared/engine/engine.ts';
import { sweepDeadQueue } from '../../../shared/engine/sweep.ts';
import { operatorOver } from '../../../shared/operator/operator.ts';
import { causeOf, normalised } from '../../../shared/operator/rules/cause.ts';
import { failing, idsWritten, MINUTE, ONE_ATTEMPT, put } from '../support.ts';

import { driven } from './support.ts';

const range = (count) => Array.from({ length: count }, (_, index) => index);
const idsOf = (count) => range(count).map((index) => `m${String(index).padStart(4, '0')}`);

/** An application in an outage, with so many messages dead of it. `mend` ends the outage. */
async function incident(count, { player, ...options } = {}, conversationOf = (_id) => undefined) {
  let broken = true;
  const onMessage = ({ body }, tx) => {
    if (body.startsWith('bad')) throw new TypeError('Unreadable');
    if (broken) throw new Error(`Order ${body.length}${tx.id} timed out`);
    tx.write(put(body));
  };
  const app = testApplication({ retry: ONE_ATTEMPT, batchSize: 100, player: { onMessage, ...player }, ...options });
  await app.client.sendAll(idsOf(count).map((id) => ({ id, message: id, conversation: conversationOf(id) })));
  await app.settle();
  await app.advance(1000);
  const mend = () => {
    broken = false;
  };
  return Object.assign(app, { mend });
}

async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

describe('queries', () => {
  test.each([false, true])('pages give each message once, in order (oldestFirst: %s)', async (oldestFirst) => {
    const { operator } = await incident(450);
    const ids = [];
    let cursor: string | undefined;
    do {
      const page = await operator.list({}, { limit: 150, cursor, oldestFirst });
      expect(page.entries).toHaveLength(150);
      ids.push(...page.entries.map(({ id }) => id));
      cursor = page.cursor;
    } while (cursor);
    expect(ids).toEqual(oldestFirst ? idsOf(450) : idsOf(450).reverse());
  });

  test('status and a first page make as many calls with 600 dead as with 5', async () => {
    const callsWith = async (count) => {
      const { operator, ports } = await incident(count);
      const spies = ['get', 'byStatus', 'counts'].map((name) => vi.spyOn(ports.store, name));
      expect((await operator.status()).dead).toBe(count);
      await operator.list();
      return spies.map(({ mock }) => mock.calls.length);
    };
    expect(await callsWith(600)).toEqual(await callsWith(5));
  });

  test('a group folds ids and numbers, and its filter picks just its messages', async () => {
    const app = await incident(3);
    await app.send('bad', { id: 'odd' });
    await app.settle();
    const { groups } = await app.operator.groups();
    expect(groups.map(({ count, error }) => [count, error])).toEqual([
      [3, 'Error: Order <n> timed out'],
      [1, 'TypeError: Unreadable'],
    ]);
    expect((await app.operator.list({ search: 'ODD unread' })).entries).toHaveLength(1);
    expect((await app.operator.list({ sentAfter: app.ports.clock.now() })).entries).toHaveLength(1);
    await app.operator.discard({ filter: groups[1].filter }, { reason: 'junk' });
    expect([app.statusOf('odd'), app.statusOf('m0000')]).toEqual(['discarded', 'dead']);
  });

  test("a message's own id does not split a cause, and leaves longer words alone", () => {
    const errorOf = (id) => causeOf({ id, error: { name: 'Error', message: `${id} is no canned ${id}.` } }).error;
    expect(['anne', 'b(ob'].map(errorOf)).toEqual(Array(2).fill('Error: <n> is no canned <n>.'));
  });

  test('times, addresses, UUIDs and amounts do not split a cause', () => {
    expect(
      normalised('ann@a.io owes 1,200.50 on 6f1c2a9e-aaaa-4bbb-8ccc-deadbeefcafe since 2030-01-01T00:00:00Z'),
    ).toBe('<email> owes <n> on <n> since <time>');
  });

  test('status flags an input queue that would break a promise', async () => {
    const app = await incident(0);
    const warningsFor = async (queue) => {
      const operator = operatorOver(async () => app.ports, 'test', { inputSettings: async () => queue });
      return (await driven(app, operator.status())).warnings.map(({ code }) => code);
    };
    expect(await warningsFor({ redrives: false, visibilityMs: MINUTE, retentionMs: 14 * 1440 * MINUTE })).toEqual([]);
    expect(await warningsFor({ redrives: true, visibilityMs: 59_000, retentionMs: MINUTE })).toEqual([
      'redrive-policy',
      'short-visibility',
      'short-retention',
    ]);
  });

  test('status gives five attempts to a queue that turns itself off', async () => {
    const { operator } = await incident(0, { poisonMessages: 'disable-queue' });
    expect((await operator.status()).ladder[0].attempts).toBe(5);
  });

  test('a parked message is on no queue', async () => {
    const { operator } = await incident(2, { fifo: true }, () => 'c');
    expect((await operator.showConversation('c')).messages.map(({ queue }) => queue)).toEqual([
      'App_DeadQueue',
      undefined,
    ]);
  });

  test('a standard application has no conversations to list', async () => {
    await expect((await incident(0)).operator.listConversations()).rejects.toThrow('fifo: true');
  });

  test('watch tells each new step once, the commit included', async () => {
    const app = await incident(1, { retry: { queues: [0], inputAttempts: 1, attemptsPerQueue: 1 } });
    const happenings = app.operator.watch({ since: app.ports.clock.now() })[Symbol.asyncIterator]();
    const next = async () => (await happenings.next()).value.type;
    await app.operator.replay('m0000');
    expect(await next()).toBe('moved');
    await app.advance(0);
    expect([await next(), await next()]).toEqual(['aborted', 'moved']);
    app.mend();
    await app.settle();
    expect(await next()).toBe('committed');
    await app.operator.disableQueue();
    expect(await next()).toBe('queue-disabled');
  });
});

describe('a bulk command', () => {
  test('shares its calls, commits each message once, and leaves no copy', async () => {
    const app = await incident(500);
    app.mend();
    const commits = vi.spyOn(app.ports.store, 'commit');
    expect(await app.operator.replay({ all: true })).toMatchObject({ done: 500, failed: 0, copiesLeft: 0 });
    expect(commits.mock.calls.length).toBeLessThan(30);
    await app.settle();
    expect(idsWritten(app).sort()).toEqual(idsOf(500));
    expect(app.deadQueue).toEqual([]);
  });

  test('given by two people at once moves each message once', async () => {
    const app = await incident(120);
    const [one, two] = await Promise.all([
      app.operator.replay({ all: true }),
      app.operator.replay({ all: true }, { batchSize: 7 }),
    ]);
    expect(one.done + two.done).toBe(120);
    expect(new Set(app.eventsOf('Message Moved').map(({ eventId }) => eventId)).size).toBe(120);
    expect((await app.ports.store.counts()).staleCopies).toBe(app.deadQueue.length);
  });

  test('judges the record, and not a stale index', async () => {
    const app = await incident(2);
    const { store } = app.ports;
    const stale = await Promise.all([0, 1].map((shard) => store.byStatus('dead', shard, {})));
    await app.operator.discard('m0000', { reason: 'no' });
    vi.spyOn(store, 'byStatus').mockImplementation(async (_, shard) => stale[shard]);
    expect(await app.operator.replay({ all: true })).toMatchObject({ done: 1, skipped: 1 });
    expect(app.statusOf('m0000')).toBe('discarded');
  });

  test('leaves what has died since the preview', async () => {
    const app = await incident(2);
    const { selection } = await app.operator.preview({ all: true });
    await app.advance(1);
    await app.operator.replay('m0000');
    await app.settle();
    expect(await app.operator.discard(selection, { reason: 'seen' })).toMatchObject({ done: 1 });
    expect(app.statusOf('m0000')).toBe('dead');
  });

  test('with a limit does not go beyond the preview when somebody else has taken those messages', async () => {
    const app = await incident(2);
    await app.send('bad', { id: 'unseen' });
    await app.settle();
    const { selection } = await app.operator.preview({ all: true }, { limit: 2 });
    await app.operator.discard({ ids: idsOf(2) }, { reason: 'a colleague' });
    expect(await app.operator.discard(selection, { reason: 'seen', erase: true, limit: 2 })).toMatchObject({ done: 0 });
    expect(app.statusOf('unseen')).toBe('dead');
  });

  test('takes nothing when its preview found nothing', async () => {
    const app = await incident(2);
    vi.spyOn(app.ports.store, 'byStatus').mockResolvedValueOnce({ entries: [] }).mockResolvedValueOnce({ entries: [] });
    const { selection, total } = await app.operator.preview({ all: true });
    expect([total, (await app.operator.discard(selection, { reason: 'none' })).done]).toEqual([0, 0]);
  });

  test('that discards the first few of a backlog lets none of them play', async () => {
    const app = await incident(5, { fifo: true }, () => 'c');
    app.mend();
    const operator = operatorOver(async () => app.ports, 'test');
    const backlog = { filter: { status: ['dead', 'parked'] } };
    const discarding = operator.discard(backlog, { reason: 'junk', limit: 3, rate: 1 });
    await app.advance(MINUTE);
    expect(await discarding).toMatchObject({ done: 3 });
    expect(idsWritten(app)).toEqual(['m0003', 'm0004']);
  });

  test('obeys a dry run, a limit and an abort', async () => {
    const app = await incident(30);
    expect(await app.operator.replay({ all: true }, { dryRun: true })).toMatchObject({ done: 30 });
    expect(await app.operator.replay({ all: true }, { limit: 4 })).toMatchObject({ done: 4 });
    const stop = new AbortController();
    const options = { batchSize: 5, signal: stop.signal, onProgress: () => stop.abort() };
    expect(await app.operator.replay({ all: true }, options)).toMatchObject({ done: 5, stopped: 'aborted' });
    expect((await app.operator.status()).dead).toBe(21);
  });

  test('says so when what it has moved must wait for the queue', async () => {
    const app = await incident(2);
    expect(await app.operator.replay('m0000')).toMatchObject({ queueOff: false });
    await app.operator.disableQueue();
    expect(await app.operator.replay('m0001')).toMatchObject({ queueOff: true });
  });

  test('keeps to its rate', async () => {
    const app = await incident(41);
    const before = app.elapsedMs;
    await driven(app, operatorOver(async () => app.ports, 'test').replay({ all: true }, { rate: 20 }));
    expect(app.elapsedMs - before).toBe(2000);
  });

  test('reports the ids that it refuses, where one id alone throws', async () => {
    const { operator } = await incident(1);
    expect(await operator.replay({ ids: ['nope', 'm0000', 'm0000'] })).toMatchObject({
      done: 1,
      problems: [{ id: 'nope', code: 'not-found' }],
    });
    await expect(operator.replay('nope')).rejects.toThrow('There is no message');
  });

  test('whose tickets cannot be sent stops early, and loses nothing', async () => {
    const app = await incident(100);
    app.mend();
    const outage = vi.spyOn(app.ports.queues, 'send').mockRejectedValue(new Error('SQS is down'));
    const report = await app.operator.replay({ all: true }, { batchSize: 10 });
    expect(report).toMatchObject({ done: 30, finishing: 30, failed: 0, stopped: 'faults' });
    expect(report.finishingFault).toContain('supervisor will finish');
    outage.mockRestore();
    await app.operator.replay({ all: true });
    await app.settle();
    expect(idsWritten(app).sort()).toEqual(idsOf(100));
  });

  test("puts a conversation's discarded messages back in their order", async () => {
    const app = await incident(6, { fifo: true }, () => 'c');
    await app.operator.discard(
      { filter: { conversation: 'c', status: ['dead', 'parked'] } },
      { reason: 'x'.repeat(5000) },
    );
    const discards = app.eventsOf('Message Discarded');
    // From the back, so that none was released to the player meanwhile.
    expect(discards.map(({ messageId }) => messageId)).toEqual(idsOf(6).reverse());
    expect(discards[0].reason).toHaveLength(1000);
    app.mend();
    await app.operator.replay({ ids: idsOf(6).reverse() });
    await app.settle();
    expect(idsWritten(app)).toEqual(idsOf(6));
  });

  test('an edit of what somebody else has edited is refused', async () => {
    const { operator } = await incident(1);
    const { revision } = await operator.show('m0000');
    expect(await operator.edit('m0000', { body: 'm0000' })).toBe(false);
    await operator.edit('m0000', { body: 'theirs' });
    await expect(operator.edit('m0000', { body: 'mine', revision })).rejects.toThrow('edited it');
  });
});

describe("the dead queue's copies", () => {
  const sweep = (app) => driven(app, sweepDeadQueue(new Engine(app.ports)));
  const stale = async (app) => (await app.ports.store.counts()).staleCopies;
  async function replayUnswept(app, ids) {
    const denied = vi.spyOn(app.ports.queues, 'depth').mockRejectedValue(new Error('AccessDenied'));
    expect(await app.operator.replay({ ids })).toMatchObject({ done: ids.length, copiesLeft: ids.length });
    denied.mockRestore();
  }

  test('two sweeps at once lower the total once, and leave the others visible', async () => {
    const app = await incident(30);
    await replayUnswept(app, idsOf(30).slice(20));
    await Promise.all([sweep(app), sweep(app)]);
    expect([await stale(app), await app.ports.queues.depth('dead')]).toEqual([
      0,
      { visible: 20, delayed: 0, inFlight: 0 },
    ]);
  });

  test('a sweep that is killed is finished by a later one', async () => {
    const app = await incident(30);
    await replayUnswept(app, idsOf(15));
    const { queues, clock } = app.ports;
    const remove = queues.delete.bind(queues);
    vi.spyOn(queues, 'delete').mockImplementationOnce((...args) => remove(...args).then(() => new Promise(() => {})));
    void sweepDeadQueue(new Engine(app.ports));
    await clock.advance(3 * MINUTE);
    expect([await stale(app), app.deadQueue.length]).toEqual([15, 20]);
    await sweep(app);
    expect([await stale(app), app.deadQueue.length]).toEqual([0, 15]);
  });

  test('of a message that died twice, the newer stays', async () => {
    const app = await incident(1);
    await app.operator.edit('m0000', { body: 'newer' });
    await replayUnswept(app, ['m0000']);
    await app.settle();
    await sweep(app);
    expect(app.deadQueue.map(({ body }) => body)).toEqual(['newer']);
  });

  test('one replay among many dead does not read them all', async () => {
    const app = await incident(1100);
    const receives = vi.spyOn(app.ports.queues, 'receive');
    expect(await app.operator.replay('m1099')).toMatchObject({ done: 1, copiesLeft: 1 });
    expect(receives).not.toHaveBeenCalled();
    await sweep(app);
    expect(app.deadQueue).toHaveLength(1099);
  });
});

describe('send', () => {
  test('of an export replays the dead and the discarded, takes corrections, and skips the committed', async () => {
    const app = await incident(4);
    await app.operator.discard('m0001', { reason: 'later' });
    const exported = await all(app.operator.export({ ids: idsOf(4) }));
    app.mend();
    await app.operator.replay('m0002');
    await app.settle();
    exported[3] = { ...exported[3], body: 'corrected' };
    expect(await app.operator.send(exported)).toMatchObject({ sent: 0, replayed: 3, edited: 1, skipped: 1 });
    await app.settle();
    expect(idsWritten(app).sort()).toEqual(['corrected', ...idsOf(3)]);
  });

  test('of an export to another application keeps ids and order', async () => {
    const source = await incident(3, { fifo: true }, () => 'c');
    const target = await incident(0, { fifo: true });
    target.mend();
    await target.operator.send(await all(source.operator.export({ filter: { status: ['dead', 'parked'] } })));
    await target.settle();
    expect(target.attempts.map(({ id }) => id)).toEqual(idsOf(3));
  });

  test.each([{ body: 'other' }, { conversation: 'other' }])(
    'refuses a second message under one id: %j',
    async (change) => {
      const app = await incident(0, { fifo: true });
      const drafts = [{}, {}, change].map((fields) => ({ id: 'twin', body: 'first', ...fields }));
      await expect(app.operator.send(drafts)).rejects.toThrow('Message 3: An earlier, different message has its id');
      expect(app.ports.queues.messages('input')).toEqual([]);
    },
  );

  test('run twice commits once, unless new ids are asked for', async () => {
    const app = await incident(0);
    app.mend();
    const twins = [{ body: 'same' }, { body: 'same' }];
    for (const [newIds, written] of [
      [false, 2],
      [false, 2],
      [true, 4],
    ]) {
      await app.operator.send(twins, { newIds });
      await app.settle();
      expect(app.writes).toHaveLength(written);
    }
  });

  test("leaves it to the player's idempotencyKey to tell duplicates", async () => {
    const app = await incident(0, { player: { idempotencyKey: ({ body }) => body } });
    app.mend();
    await app.operator.send([{ body: 'same' }, { body: 'same' }, { body: 'same', id: 'chosen' }]);
    await app.settle();
    expect(idsWritten(app)).toEqual(['same']);
  });

  test("sends nothing when one is bad, and does not overwrite a dead message with a stranger's body", async () => {
    const app = await incident(1);
    await expect(app.operator.send([{ body: 'fine' }, { body: '\0', label: 'Line 9' }])).rejects.toThrow('Line 9: SQS');
    expect(app.ports.queues.messages('input')).toEqual([]);
    expect(await app.operator.send([{ id: 'm0000', body: 'other' }])).toMatchObject({ failed: 1 });
    expect(await app.operator.show('m0000')).toMatchObject({ status: 'dead', body: 'm0000' });
  });
});

describe('import', () => {
  async function oldQueue(app, bodies, group?) {
    const url = `https://sqs.invalid/0/old${group ? '.fifo' : ''}`;
    app.ports.queues.add({ url });
    for (const body of bodies) {
      await app.ports.queues.send({ url }, [
        { payload: { body, attributes: {} }, fifo: group && { group, deduplicationId: body } },
      ]);
    }
    return url;
  }

  test('takes nothing twice when its deletes failed the first time', async () => {
    const app = await incident(0);
    const fromQueue = await oldQueue(app, idsOf(25));
    vi.spyOn(app.ports.queues, 'delete').mockImplementationOnce(async (_, deliveries) => deliveries);
    await expect(app.operator.import({ fromQueue })).rejects.toThrow('sqs:DeleteMessage');
    await app.advance(3 * MINUTE);
    expect(await app.operator.import({ fromQueue })).toMatchObject({ skipped: 10 });
    expect([app.ports.queues.messages({ url: fromQueue }).length, (await app.operator.status()).dead]).toEqual([0, 25]);
  });

  test('leaves in the source what is beyond the limit, or could not be stored', async () => {
    const app = await incident(0);
    const fromQueue = await oldQueue(app, idsOf(8));
    expect(await app.operator.import({ fromQueue, limit: 3 })).toMatchObject({ done: 3 });
    vi.spyOn(app.ports.store, 'commit').mockRejectedValue(new Error('DynamoDB is down'));
    expect(await app.operator.import({ fromQueue })).toMatchObject({ done: 0, failed: 5 });
    expect(await app.ports.queues.depth({ url: fromQueue })).toMatchObject({ visible: 5 });
  });

  test('does not commit again what the idempotencyKey has already committed', async () => {
    const app = await incident(0, { player: { idempotencyKey: ({ body }) => body } });
    app.mend();
    await app.sendRaw('paid');
    await app.operator.import({ fromQueue: await oldQueue(app, ['paid', 'unpaid']) });
    await app.settle();
    await app.operator.replay({ all: true });
    await app.settle();
    expect(idsWritten(app)).toEqual(['paid', 'unpaid']);
  });

  test('keeps a FIFO group in order, and swallows no live message of it', async () => {
    const app = await incident(0, { fifo: true });
    app.mend();
    await app.sendRaw('live', { group: 'c' });
    await app.operator.import({ fromQueue: await oldQueue(app, idsOf(12), 'c') });
    await app.operator.replay((await app.operator.list()).entries[0].id);
    await app.settle();
    expect(app.writes).toEqual([]);
    await app.operator.replay({ all: true });
    await app.settle();
    expect(idsWritten(app)).toEqual([...idsOf(12), 'live']);
  });

  test('a backlog that is replayed while the player releases it does not stall', async () => {
    const replayRest = async ({ body }, tx) => {
      tx.write(put(body));
      if (body === 'm0001') await app.operator.replay({ all: true });
    };
    const app = await incident(0, { fifo: true, player: { onMessage: replayRest } });
    await app.operator.import({ fromQueue: await oldQueue(app, idsOf(5), 'c') });
    await app.operator.replay({ all: true }, { limit: 2 });
    await app.advance(1000);
    expect(idsWritten(app)).toEqual(idsOf(5));
  });

  test("refuses the application's own queues", async () => {
    const app = await incident(0);
    await expect(app.operator.import({ fromQueue: app.ports.queues.urlOf('dead') })).rejects.toThrow('own queues');
    const adopted = await oldQueue(app, ['live']);
    const operator = operatorOver(async () => app.ports, 'test', { inputUrl: async () => adopted });
    await expect(driven(app, operator.import({ fromQueue: adopted }))).rejects.toThrow('own queues');
  });
});

test('a command on waiting messages leaves alone one that began to wait after it was confirmed', async () => {
  const retry = { queues: [0], inputAttempts: 1, attemptsPerQueue: 1 };
  const app = testApplication({ retry, player: { onMessage: failing() } });
  await app.send('dead at first', { id: 'old' });
  await app.settle();
  await app.send('waiting', { id: 'new' });
  await app.advance(1000);
  const { selection, total } = await app.operator.preview({ filter: { status: 'waiting' } });

  await app.advance(1);
  await app.operator.replay('old');
  await app.advance(1);
  const { done } = await app.operator.discard(selection, { reason: 'Obsolete.' });
  expect([total, done, app.statusOf('old')]).toEqual([1, 1, 'waiting']);
});
