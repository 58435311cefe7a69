import { describe, expect, test } from 'vitest';
import { keys } from '../../../shared/core/table/keys.ts';
import { rowOf } from '../../../shared/core/table/rows.ts';
import { testApplication } from '../../../shared/testing/index.ts';

const TableName = 'Bank';
const Key = { id: 'account' };
const ADD_ONE = {
  Update: { TableName, Key, UpdateExpression: 'ADD cents :n', ExpressionAttributeValues: { ':n': 1 } },
};
const UNMET = { TableName, Key: { id: 'none' }, ConditionExpression: 'attribute_exists(id)' };

/** Plays one conversation, and says what has come of it. */
async function outcomeOf(groupCommit, bodies, onMessage) {
  const heard = [];
  const app = testApplication({
    fifo: true,
    tables: { Bank: { partitionKey: 'id' } },
    player: {
      groupCommit,
      onMessage,
      onOutcome: ({ outcome, tx }) => heard.push(`${tx.message.body} ${outcome}`),
    },
  });
  for (const body of bodies) await app.sendRaw(body, { group: 'A' });
  await app.settle();
  return {
    heard,
    items: await app.table('Bank').scan(),
    dead: app.deadQueue.map(({ body }) => body),
    aborts: app.eventsOf('Transaction Aborted').length,
    published: app.published.map(({ Message }) => Message),
    counts: await app.ports.store.counts(),
  };
}

async function expectAsOneByOne(...scenario) {
  const oneByOne = await outcomeOf(false, ...scenario);
  expect(await outcomeOf(true, ...scenario)).toEqual(oneByOne);
  return oneByOne;
}

describe('the outcome is that of committing one by one', () => {
  test.each([
    ['a Map', new Map([['a', 1]])],
    ['a bigint', 5n],
    ['an undefined field', { a: undefined }],
    ['an undefined element', [undefined, 1]],
    ['an ArrayBuffer', new Uint8Array([1]).buffer],
  ])('when a message reads %s that the one before has put', async (_, value) => {
    const { items } = await expectAsOneByOne(['put', 'get'], async ({ body }, tx) => {
      if (body === 'put') return tx.write({ Put: { TableName, Item: { ...Key, value } } });
      const read = (await tx.get({ TableName, Key })).value;
      tx.write({ Put: { TableName, Item: { id: 'seen', as: `${read.constructor.name} ${Object.keys(read)}` } } });
    });
    expect(items).toHaveLength(2);
  });

  test('when the answer to the commit is lost, and another process then writes the conversation', async () => {
    function loseFirstAnswer({ ports: { store, settings } }) {
      const commit = store.commit.bind(store);
      store.commit = async (actions) => {
        store.commit = commit;
        await commit(actions);
        const conversation = { ...store.item(keys.conversation('A')), version: 'another' };
        await commit([{ type: 'put', row: rowOf(conversation, settings) }]);
        throw new Error('socket hang up');
      };
    }
    const heard = [];
    const app = testApplication({
      fifo: true,
      tables: { Bank: { partitionKey: 'id' } },
      player: {
        groupCommit: true,
        idempotencyKey: ({ body }) => body,
        onMessage: (_, tx) => tx.write(ADD_ONE),
        onOutcome: ({ outcome, tx }) => heard.push(`${tx.message.body} ${outcome}`),
      },
    });
    loseFirstAnswer(app);
    for (const body of ['a', 'b']) await app.sendRaw(body, { group: 'A' });
    await app.settle();
    expect([(await app.table('Bank').get(Key)).cents, heard]).toEqual([2, ['a committed', 'b committed']]);
  });

  test.each(['end', 'cleanup'])('when a timer is set and the next message calls %s', async (verb) => {
    const { heard } = await expectAsOneByOne(['set', 'stop'], ({ body }, tx) => {
      if (body === 'set') tx.send('timer', { delay: 60 });
      if (body === 'stop') tx.conversation[verb]();
    });
    expect(heard).toEqual(['set committed', 'stop committed', expect.stringContaining('"end"')]);
  });

  test('when a message in the middle is rejected, and each publishes', async () => {
    const { published } = await expectAsOneByOne(['a', 'b', 'c', 'd'], ({ body }, tx) => {
      tx.write(ADD_ONE);
      tx.publish({ TopicArn: 'arn:aws:sns:us-east-1:000000000000:news.fifo', Message: body });
      if (body === 'c') tx.write({ ConditionCheck: UNMET, onConditionFailed: 'reject' });
    });
    expect(published).toEqual(['a', 'b']);
  });

  test('when an item is put, deleted and read in turn', async () => {
    const { items } = await expectAsOneByOne(['put', 'delete', 'put', 'put', 'delete', 'put'], async ({ body }, tx) => {
      const { puts = 0 } = (await tx.get({ TableName, Key })) ?? {};
      tx.write(
        body === 'put' ? { Put: { TableName, Item: { ...Key, puts: puts + 1 } } } : { Delete: { TableName, Key } },
      );
    });
    expect(items).toEqual([{ ...Key, puts: 1, _version: 1 }]);
  });

  test('when a handler throws while its read waits for a commit that then fails', async () => {
    const { dead } = await expectAsOneByOne(['first', 'second'], async ({ body }, tx) => {
      if (body === 'first') return tx.write(ADD_ONE, { ConditionCheck: UNMET, onConditionFailed: 'reject' });
      const check = async () => {
        if (tx.attempt === 1) throw new Error('Not yet.');
      };
      await Promise.all([tx.get({ TableName, Key }), check()]);
      tx.write({ Put: { TableName, Item: { id: 'second' } } });
    });
    expect(dead).toEqual(['first']);
  });
});
