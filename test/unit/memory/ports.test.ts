import { readFile } from 'node:fs/promises';
import { describe, expect, it } from 'vitest';
import { UNSAVED } from '../../../shared/core/model/items.ts';
import { SQS } from '../../../shared/core/model/limits.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../../shared/core/model/settings.ts';
import { keys } from '../../../shared/core/table/keys.ts';
import type { Action } from '../../../shared/core/table/transaction.ts';
import { operationOf, type Write } from '../../../shared/core/table/writes.ts';
import { seededChance } from '../../../shared/memory/chance.ts';
import { VirtualClock } from '../../../shared/memory/clock.ts';
import { memoryPorts } from '../../../shared/memory/ports.ts';
import { MemoryStore } from '../../../shared/memory/store.ts';
import type { Queue, SendEntry } from '../../../shared/ports.ts';
import { blobsContract } from '../../contract/blobs.ts';
import { busContract } from '../../contract/bus.ts';
import {
  announcement,
  inGroup,
  NOW,
  put,
  receipt,
  record,
  SETTINGS,
  sendEntry,
  times,
} from '../../contract/fixtures.ts';
import { mappingsContract } from '../../contract/mappings.ts';
import { queuesContract } from '../../contract/queues.ts';
import { storeContract, UNMET_CONDITION } from '../../contract/store.ts';

const ports = () => memoryPorts({ ...SETTINGS, fifo: true });

storeContract(async () => {
  const store = new MemoryStore({
    judge: (write) => (operationOf(write)?.ConditionExpression === UNMET_CONDITION ? 'condition' : undefined),
  });
  return { store, table: 'Accounts', userItems: async () => store.writes.map((write) => write.Put?.Item) };
});
queuesContract(async () => {
  const { queues, clock } = ports();
  return { queues, url: queues.urlOf(0), pass: (ms) => clock.advance(ms) };
});
blobsContract(async () => ports().blobs);
busContract(async () => {
  const { bus } = ports();
  return { bus, heard: async () => bus.events };
});
mappingsContract(async () => ports().mappings);

describe('the store, where emulators are lax', () => {
  const update = (fields: Partial<Write['Update']>): Action => ({
    type: 'write',
    write: { Update: { TableName: 'Accounts', Key: { id: 'a' }, UpdateExpression: 'REMOVE a', ...fields } },
  });
  const large = (key: string) => put({ type: 'payload', key, payload: sendEntry('x'.repeat(390_000)).payload });

  it.each<[string, Action[], RegExp]>([
    ['a value that is not defined', [update({ UpdateExpression: 'SET a = :a' })], /:a, which is not defined/],
    [
      'a value that is undefined',
      [update({ UpdateExpression: 'SET a = :a', ExpressionAttributeValues: { ':a': undefined } })],
      /:a, which is not defined/,
    ],
    ['a name that is not defined', [update({ ConditionExpression: 'attribute_exists(#a)' })], /#a, which is not/],
    ['an unused value', [update({ ExpressionAttributeValues: { ':a': 1 } })], /unused in expressions: :a/],
    ['an unused name', [update({ ExpressionAttributeNames: { '#a': 'a' } })], /unused in expressions: #a/],
    ['an empty set of values', [update({ ExpressionAttributeValues: {} })], /must not be empty/],
    ['more than 4 MB', times(11, (index) => large(`p${index}`)), /4 MB/],
    ['a sort key above 1,024 bytes', [put(record('語'.repeat(340)))], /key has exceeded/],
  ])('refuses %s', async (_, actions, message) => {
    expect(await new MemoryStore().commit(actions)).toMatchObject({
      status: 'refused',
      reason: { message: expect.stringMatching(message) },
    });
  });

  it('accepts placeholders that are used in either expression', async () => {
    const action = update({
      UpdateExpression: 'SET #a = :a',
      ConditionExpression: '#ab > :ab',
      ExpressionAttributeNames: { '#a': 'a', '#ab': 'ab' },
      ExpressionAttributeValues: { ':a': 0, ':ab': 1 },
    });
    expect(await new MemoryStore().commit([action])).toEqual({ status: 'committed' });
  });

  it('throws on a repeated key', async () => {
    await expect(new MemoryStore().get([keys.message('a'), keys.message('a')])).rejects.toThrow('duplicates');
  });

  it('pages what is overdue without skipping any that are due at once', async () => {
    const store = new MemoryStore({ pageSize: 2 });
    await store.commit([...'abc'].map((id) => put(record(id))));
    const first = await store.overdue(0, NOW + DAY);

    expect(first.entries).toEqual(['a', 'b'].map(keys.message));
    expect(await store.overdue(0, NOW + DAY, first.cursor)).toEqual({ entries: [keys.message('c')] });
  });

  it("fails a handler's write as the judge says", async () => {
    expect(await new MemoryStore({ judge: () => 'invalid' }).commit([update({})])).toMatchObject({
      reasons: [{ type: 'invalid' }],
    });
    expect(await new MemoryStore({ judge: () => 'refused' }).commit([update({})])).toMatchObject({ status: 'refused' });
  });

  it('shows an observer only the commits that succeed', async () => {
    const store = new MemoryStore();
    const seen: unknown[] = [];
    store.onCommit((actions) => seen.push(actions));
    const actions = [put(receipt('a'), UNSAVED)];
    await store.commit(actions);
    await store.commit(actions);

    expect(seen).toEqual([actions]);
  });

  it('expires a receipt, and never a record', async () => {
    const store = new MemoryStore();
    await store.commit([put(receipt('a')), put(record('b'))]);
    store.expire(NOW + 14 * DAY);
    expect(store.items()).toHaveLength(2);
    store.expire(NOW + 365 * DAY);
    expect(store.items()).toEqual([record('b')]);
  });
});

describe('the queues, where emulators are lax', () => {
  const attributes = Object.fromEntries(times(11, (index) => [`a${index}`, { dataType: 'String', stringValue: 'x' }]));

  it.each<[string, Queue, SendEntry]>([
    ['a delay above 900 s', 0, sendEntry('a', { delayMs: SQS.maxDelayMs + 1 })],
    ['a delay on a FIFO queue', 'input', { ...inGroup('g', 'a'), delayMs: SECOND }],
    ['a group with a space', 'input', inGroup('g h', 'a')],
    ['a deduplication id above 128 characters', 'input', inGroup('g', 'a', 'x'.repeat(129))],
    ['a deduplication id on a standard queue', 0, inGroup('g', 'a')],
    ['U+FFFF', 0, sendEntry('\uFFFF')],
    ['11 attributes', 0, { payload: { body: 'a', attributes } }],
  ])('refuse %s and send the rest of the batch', async (_, queue, bad) => {
    const { queues } = ports();
    const good = queue === 'input' ? inGroup('g', 'good') : sendEntry('good');

    expect(await queues.send(queue, [bad, good])).toMatchObject([{ status: 'refused' }, { status: 'sent' }]);
    expect(queues.messages(queue)).toMatchObject([{ payload: good.payload }]);
  });

  it.each([
    ['11 entries', times(11, () => sendEntry('a'))],
    ['more than 1 MiB', [sendEntry('x'.repeat(SQS.maxBytes)), sendEntry('x')]],
  ])('refuse a whole batch of %s', async (_, entries) => {
    expect(await ports().queues.send(0, entries)).toMatchObject(entries.map(() => ({ status: 'refused' })));
  });

  it('report success for a stale receipt and delete nothing', async () => {
    const { queues } = ports();
    await queues.send(0, [sendEntry('a')]);
    const stale = await queues.receive(0, 0);
    await queues.receive(0, 0);

    expect(await queues.delete(0, stale)).toEqual([]);
    expect(queues.messages(0)).toHaveLength(1);
  });

  it('deduplicate for five minutes and keep a message for 14 days', async () => {
    const { queues, clock } = ports();
    const bodies = () => queues.messages('input').map(({ payload }) => payload.body);
    await queues.send('input', [inGroup('g', 'first', 'id')]);
    await clock.advance(5 * MINUTE - 1);
    await queues.send('input', [inGroup('g', 'dropped', 'id')]);
    await clock.advance(1);
    await queues.send('input', [inGroup('g', 'second', 'id')]);
    expect(bodies()).toEqual(['first', 'second']);

    await clock.advance(14 * DAY - 1);
    expect(bodies()).toEqual(['second']);
  });

  it('say when a receive will next have something', async () => {
    const { queues, clock } = ports();
    expect(queues.nextVisibleAt(0)).toBeUndefined();
    await queues.send(0, [sendEntry('a', { delayMs: MINUTE }), sendEntry('b', { delayMs: 1500 })]);
    expect(queues.nextVisibleAt(0)).toBe(clock.now() + 2 * SECOND);

    await queues.send('input', [inGroup('g', 'a'), inGroup('g', 'b')]);
    expect(await queues.receive('input', MINUTE, 1)).toHaveLength(1);
    expect(queues.nextVisibleAt('input')).toBe(clock.now() + MINUTE);
  });

  it("reach another application's input queue once they are connected", async () => {
    const { queues, clock } = ports();
    const other = memoryPorts({ ...SETTINGS, application: 'Other' }, { clock }).queues;
    const url = other.urlOf('input');
    expect(await queues.send({ url }, [sendEntry('a')])).toMatchObject([{ status: 'refused' }]);

    queues.connect(other);
    queues.sender = 'ada';
    await queues.send({ url }, [sendEntry('b')]);
    expect(await other.receive('input', 0)).toMatchObject([{ payload: { body: 'b' }, origin: { sender: 'ada' } }]);
  });

  it('refuse what is sent to a queue that was removed', async () => {
    const { queues } = ports();
    queues.remove(0);
    expect(await queues.send(0, [sendEntry('a')])).toMatchObject([{ status: 'refused' }]);
  });
});

it('the bus refuses 11 events', async () => {
  const { bus } = ports();
  expect(await bus.publish(times(11, () => announcement()))).toMatchObject(times(11, () => ({ status: 'refused' })));
  expect(bus.events).toEqual([]);
});

it('a mapping that is stopping still polls, and takes no other change', async () => {
  const { mappings, clock } = ports();
  mappings.changeMs = MINUTE;
  await mappings.setEnabled('input', false);
  expect(await mappings.list()).toContainEqual({ id: 'input', state: 'changing' });
  expect(await mappings.setEnabled('input', true)).toBe(false);
  expect(mappings.polls('input')).toBe(true);

  await clock.advance(MINUTE);
  expect(mappings.polls('input')).toBe(false);
});

it('chance repeats with its seed, and a token does not repeat', () => {
  const tokens = (seed: number) => times(10_000, seededChance(seed).token);
  expect(tokens(1)).toEqual(tokens(1));
  expect(new Set([...tokens(1), ...tokens(2)]).size).toBe(20_000);
});

describe('the virtual clock', () => {
  const wait = (clock: VirtualClock, ms: number) => new Promise<void>((resolve) => clock.after(ms, resolve));

  it('fires timers by time and then as they were set, each at its own time', async () => {
    const clock = new VirtualClock(0);
    const fired: string[] = [];
    const set = (name: string, ms: number) => clock.after(ms, () => fired.push(`${name}@${clock.now()}`));
    set('c', 20);
    set('a', 10);
    set('cancelled', 10)();
    set('b', 10);
    set('late', 26);

    await clock.advance(25);
    expect([fired, clock.now()]).toEqual([['a@10', 'b@10', 'c@20'], 25]);
    expect([await clock.step(), await clock.step(), clock.now()]).toEqual([true, false, 26]);
  });

  it('follows timers that promises set on the way', async () => {
    const clock = new VirtualClock(0);
    const chain = (async () => {
      for (let round = 0; round < 3; round++) await wait(clock, HOUR);
      return clock.now();
    })();

    await clock.advance(DAY);
    expect(await chain).toBe(3 * HOUR);
  });

  it('lets held work finish its real I/O before its timeout', async () => {
    const clock = new VirtualClock();
    const work = holdFor(clock, readFile(import.meta.filename), MINUTE).then(() => 'finished');
    const outcome = Promise.race([work, wait(clock, HOUR).then(() => 'timed out')]);

    await clock.step();
    expect(await outcome).toBe('finished');
  });

  it('fires a short timer that held work is waiting for', async () => {
    const clock = new VirtualClock(0);
    const work = holdFor(
      clock,
      readFile(import.meta.filename).then(() => wait(clock, 5)),
      HOUR,
    );

    expect(await clock.step()).toBe(true);
    await work;
    expect(clock.now()).toBe(5);
  });

  it('moves on when held work hangs', async () => {
    const clock = new VirtualClock(0);
    void holdFor(clock, new Promise(() => {}), 1);
    clock.after(HOUR, () => {});

    await clock.step();
    expect(clock.now()).toBe(HOUR);
  });
});

function holdFor(clock, work, patienceMs) {
  return work.finally(clock.hold(patienceMs));
}
