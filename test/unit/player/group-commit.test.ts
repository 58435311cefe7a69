import { describe, expect, test } from 'vitest';
import { NonRetryableError } from '../../../index.ts';
import { testApplication } from '../../../shared/testing/index.ts';

const TableName = 'Bank';
const Key = { id: 'account' };
const TEN = Array.from({ length: 10 }, (_, index) => String(index));

const add = (amount, more = {}) => ({
  Update: { TableName, Key, UpdateExpression: 'ADD cents :n', ExpressionAttributeValues: { ':n': amount }, ...more },
});

async function append({ body }, tx) {
  const { list = '' } = (await tx.get({ TableName, Key })) ?? {};
  tx.write({ Put: { TableName, Item: { ...Key, list: `${list} ${body}`.trim() } } });
}

function bank(onMessage, { player, ...options } = {}) {
  const runs = [];
  const app = testApplication({
    fifo: true,
    tables: { Bank: { partitionKey: 'id' } },
    player: {
      groupCommit: true,
      onMessage(message, tx) {
        runs.push(message.body);
        return onMessage(message, tx);
      },
      ...player,
    },
    ...options,
  });
  async function play(bodies = TEN) {
    const ids = [];
    for (const body of bodies) ids.push(await app.sendRaw(body, options.fifo === false ? {} : { group: 'A' }));
    await app.settle();
    return ids;
  }
  return { app, runs, play, account: () => app.table('Bank').get(Key) };
}

describe('a conversation', () => {
  test('reads what the message before has staged, and writes the item once', async () => {
    const { app, runs, play, account } = bank(append);
    await play();
    expect(await account()).toEqual({ ...Key, list: TEN.join(' '), _version: 10 });
    expect([runs.length, app.writes.length, app.usage.writeUnits]).toEqual([10, 1, 4]);
  });

  test('sends and reports only after the commit, and in order', async () => {
    const heard = [];
    const { app, play } = bank(
      ({ body }, tx) => {
        tx.write(add(1));
        tx.publish({ TopicArn: 'arn:aws:sns:us-east-1:000000000000:news.fifo', Message: body });
        heard.push(app.published.length);
      },
      { player: { onOutcome: ({ outcome }) => heard.push(`${outcome} ${app.writes.length}`) } },
    );
    await play();
    expect(heard).toEqual([...Array(10).fill(0), ...Array(10).fill('committed 1')]);
    expect(app.published.map(({ Message }) => Message)).toEqual(TEN);
  });

  test('commits those before a failed condition, and holds those after it uncounted', async () => {
    const refused = { TableName, Key: { id: 'none' }, ConditionExpression: 'attribute_exists(id)' };
    const { app, play, account } = bank(async (message, tx) => {
      await append(message, tx);
      if (message.body === '4') tx.write({ ConditionCheck: refused, onConditionFailed: 'reject' });
    });
    const ids = await play();
    expect((await account()).list.split(' ')).toEqual(TEN.slice(0, 4));
    expect(ids.slice(4, 6).map((id) => app.statusOf(id))).toEqual(['dead', 'parked']);

    await app.operator.discard(ids[4], { reason: 'Refused.' });
    await app.settle();
    expect((await account()).list.split(' ')).toEqual(TEN.toSpliced(4, 1));
    expect(app.eventsOf('Transaction Aborted').map(({ messageId }) => messageId)).toEqual([ids[4]]);
  });

  test('does not reject a message over what an earlier one only staged', async () => {
    const { app, play } = bank(async (message, tx) => {
      if (message.body === 'second' && (await tx.get({ TableName, Key }))) throw new NonRetryableError('Taken.');
      if (message.body !== 'first' || tx.attempt > 1) return;
      await append(message, tx);
      tx.write({ ConditionCheck: { TableName, Key: { id: 'none' }, ConditionExpression: 'attribute_exists(id)' } });
    });
    await play(['first', 'second']);
    expect(app.deadQueue).toEqual([]);
  });

  test('commits what came before a step, or before a read of an updated item', async () => {
    const seen = [];
    const { app, play } = bank(async ({ body }, tx) => {
      if (body === '3') await tx.once('look', async () => seen.push((await app.table('Bank').get(Key)).cents));
      if (body === '7') seen.push((await tx.get({ TableName, Key })).cents);
      tx.write(add(1));
    });
    await play();
    expect(seen).toEqual([3, 7]);
  });

  test.each([
    ['fractions', (body) => add(Number(body) + 0.5), 50],
    ['a condition', (body) => add(Number(body), { ConditionExpression: 'attribute_not_exists(closed)' }), 45],
  ])('does not merge updates with %s', async (_, writeFor, total) => {
    const { app, runs, play, account } = bank(({ body }, tx) => tx.write(writeFor(body)));
    await play();
    expect([(await account()).cents, app.writes.length, runs.length]).toEqual([total, 10, 10]);
  });

  test('merges plain puts to one item, once it knows their key', async () => {
    const { app, play, account } = bank(({ body }, tx) => tx.write({ Put: { TableName, Item: { ...Key, body } } }));
    await play();
    const before = app.writes.length;
    await play(TEN.toReversed());
    expect([(await account()).body, app.writes.length - before]).toEqual(['0', 1]);
  });

  test('is released a page at a time, and a crash among them is blamed on its cause alone', async () => {
    const parked = Array.from({ length: 60 }, (_, index) => `p${index}`);
    const { app, play, account } = bank((message, tx) => {
      if (message.body === 'head') throw new NonRetryableError('No.');
      return message.body === 'p50' ? app.crash() : append(message, tx);
    });
    const [head, ...ids] = await play(['head', ...parked]);
    await app.operator.discard(head, { reason: 'Not wanted.' });
    await app.settle();
    expect((await account()).list.split(' ')).toEqual(parked.slice(0, 50));
    expect(app.writes.length).toBeLessThan(10);
    expect(new Set(app.eventsOf('Transaction Aborted').map(({ messageId }) => messageId))).toEqual(
      new Set([head, ids[50]]),
    );
  });
});

describe('a standard batch', () => {
  test('adds to one counter in one write', async () => {
    const { app, play, account } = bank(({ body }, tx) => tx.write(add(Number(body))), { fifo: false });
    await play();
    expect([(await account()).cents, app.writes.length, app.usage.writeUnits]).toEqual([45, 1, 22]);
  });

  test('leaves out the share of a message whose other write fails', async () => {
    const { app, play, account } = bank(
      ({ body }, tx) => {
        tx.write(add(Number(body)));
        const ConditionCheck = { TableName, Key: { id: 'none' }, ConditionExpression: 'attribute_exists(id)' };
        if (body === '4') tx.write({ ConditionCheck, onConditionFailed: 'reject' });
      },
      { fifo: false },
    );
    await play();
    expect([(await account()).cents, app.deadQueue.map(({ body }) => body)]).toEqual([41, ['4']]);
  });

  test('runs those that lose a race for one item one after another', async () => {
    const { app, runs, play, account } = bank(append, { fifo: false });
    await play();
    expect((await account()).list.split(' ').sort()).toEqual(TEN);
    expect([app.writes.length, runs.length]).toEqual([2, 19]);
  });
});
