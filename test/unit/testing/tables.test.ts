import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { DynamoDBDocument } from '@aws-sdk/lib-dynamodb';
import { createPlayer } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { afterEach, describe, expect, test, vi } from 'vitest';

const TableName = 'Shop';
const tables = { Shop: { partitionKey: 'id' } };
const shop = (onMessage = () => {}, options = {}) => testApplication({ tables, player: { onMessage }, ...options });

const create = (Item) => ({ Put: { TableName, Item, ConditionExpression: 'attribute_not_exists(id)' } });
const exists = (id) => ({ ConditionCheck: { TableName, Key: { id }, ConditionExpression: 'attribute_exists(id)' } });
const update = (id, UpdateExpression, ConditionExpression) => ({
  Update: { TableName, Key: { id }, UpdateExpression, ConditionExpression, ExpressionAttributeValues: { ':one': 1 } },
});
const sell = (id) => update(id, 'SET stock = stock - :one', 'stock >= :one');
const actionsOf = (writes) => writes.map((write) => ({ type: 'write', write }));
const commit = (app, ...writes) => app.ports.store.commit(actionsOf(writes));

afterEach(() => vi.useRealTimers());

describe('a commit', () => {
  test.each([false, true])('sells the last unit once, with fake timers: %s', async (fake) => {
    if (fake) vi.useFakeTimers();
    const app = shop(({ body }, tx) => {
      tx.write(create({ id: body }));
      tx.write(sell('lamp'));
    });
    await app.table('Shop').put({ id: 'lamp', stock: 1 });
    const ids = [await app.send('first'), await app.send('second')];
    await app.settle();
    expect(ids.map((id) => app.statusOf(id))).toEqual(['committed', 'dead']);
    expect(new Set(await app.table('Shop').scan())).toEqual(new Set([{ id: 'lamp', stock: 0 }, { id: 'first' }]));
  });

  test('lets one of two batch-mates create an item', async () => {
    const app = shop(({ body }, tx) => tx.write(create({ id: 'seat', body })));
    await app.client.sendAll(['a', 'b']);
    await app.settle();
    expect([app.writes.length, app.deadQueue.length]).toEqual([1, 1]);
  });

  test('gives every reason in its place, and applies nothing', async () => {
    const app = shop();
    await app.table('Shop').put({ id: 'text', stock: 'many' });
    const { reasons } = await app.ports.store.commit([
      ...actionsOf([sell('none'), create({ id: 'new' })]),
      { type: 'check', key: { pk: 'absent', sk: '#' }, expect: 'v1' },
      ...actionsOf([exists('other'), update('text', 'ADD stock :one'), create({ id: 1 })]),
    ]);
    const types = reasons.map((reason) => reason?.type);
    expect(types).toEqual(['condition', undefined, 'condition', 'condition', 'invalid', 'invalid']);
    expect(await app.table('Shop').scan()).toEqual([{ id: 'text', stock: 'many' }]);
  });

  test('applies nothing when only the judge objects', async () => {
    const app = shop(undefined, { judge: (write) => write.Update && 'condition' });
    expect(await commit(app, create({ id: 'a' }), update('b', 'ADD n :one'))).toMatchObject({ status: 'cancelled' });
    expect(await app.table('Shop').scan()).toEqual([]);
  });

  test('deletes an item, and leaves one that it only checks', async () => {
    const app = shop();
    await commit(app, create({ id: 'a' }), create({ id: 'b' }));
    await commit(app, exists('a'), { Delete: { TableName, Key: { id: 'b' } } });
    expect(await app.table('Shop').scan()).toEqual([{ id: 'a' }]);
  });

  test.each([
    ['multiple operations on one item', create({ id: 'a', n: 2 })],
    ['reserved keyword', update('b', 'SET status = :one')],
    ['Syntax error', update('b', 'SET n == :one')],
    ['Other is not in', { Put: { TableName: 'Other', Item: { id: 'a' } } }],
  ])('is refused for: %s', async (message, write) => {
    const app = shop();
    expect(await commit(app, create({ id: 'a' }), write)).toMatchObject({
      status: 'refused',
      reason: { message: expect.stringContaining(message) },
    });
    expect(await app.table('Shop').scan()).toEqual([]);
  });
});

test('items come back as the plain values that went in, in the order asked for', async () => {
  const app = shop();
  const bytes = new Uint8Array([0, 255]);
  const item = { id: 'a', B: 'é', empty: '', no: null, big: 2n ** 70n, list: [{ bytes }], set: new Set([bytes]) };
  await commit(app, create(item));
  const read = (...ids) => app.ports.store.getItems(ids.map((id) => ({ TableName, Key: { id } })));
  expect(await read('none', 'a')).toEqual([undefined, item]);
  await expect(read(1)).rejects.toThrow('does not match the schema');
  await expect(app.ports.store.getItems([{ TableName: 'Other', Key: {} }])).rejects.toThrow('which has Shop');
});

test.each([
  [{ Shop: {} }, 'Shop needs a partitionKey'],
  [{ T: { partitionKey: 'id' } }, 'would not create the table T'],
  [{ Shop: { partitionKey: 'id', indexes: { byId: { partitionKey: { name: 'id', type: 'N' } } } } }, 'second type'],
])('a table that cannot exist fails at once: %j', (tables, message) => {
  expect(() => shop(undefined, { tables })).toThrow(message);
});

describe('under load', () => {
  test('1,000 increments over 20 pollers all count, and two runs are alike', { timeout: 120_000 }, async () => {
    async function run() {
      const app = shop((_, tx) => tx.write(update('hits', 'ADD n :one')), { pollers: 20, latency: true });
      await app.client.sendAll(Array.from({ length: 1000 }, () => 'hit'));
      await app.settle();
      expect(await app.table('Shop').get({ id: 'hits' })).toEqual({ id: 'hits', n: 1000 });
      return [app.attempts, app.usage];
    }
    expect(await run()).toEqual(await run());
  });

  async function unitsFor(items, options) {
    const put = ({ body }, tx) => tx.write({ Put: { TableName, Item: JSON.parse(body) } });
    const app = shop(put, { batchSize: 1, ...options });
    for (const item of items) await app.sendRaw(JSON.stringify(item));
    await app.settle();
    return app.usage.writeUnits;
  }

  test('puts conflict only on one key', async () => {
    expect(await unitsFor([{ id: 'a' }, { id: 'b' }], { latency: true })).toBe(8);
    expect(await unitsFor([{ id: 'a' }, { id: 'a', n: 1 }], { latency: true })).toBe(12);
  });

  test('a put is billed for the larger item that it replaces', async () => {
    const large = { id: 'a', text: 'x'.repeat(2500) };
    expect((await unitsFor([large, { id: 'a' }])) - (await unitsFor([large, { id: 'b' }]))).toBe(4);
  });
});

describe("a handler's own client", () => {
  const missing = () => Promise.reject(new Error('Not configured.'));
  const newClient = () => DynamoDBDocument.from(new DynamoDBClient({ region: missing, credentials: missing }));

  test('reads what earlier commits wrote, in no virtual time', async () => {
    const client = newClient();
    const seen = [];
    const onMessage = async (_, tx) => {
      const { Item } = await client.get({ TableName, Key: { id: 'hits' } });
      seen.push([Item?.n, app.elapsedMs]);
      tx.write(update('hits', 'ADD n :one'));
    };
    const app = shop(onMessage, { pollers: 1, batchSize: 1, latency: true });
    await app.connectClient(client);
    await app.client.sendAll(['a', 'b']);
    await app.settle();
    expect(seen).toEqual([undefined, 1].map((n, index) => [n, app.attempts[index].atMs]));
  });

  test('queries, pages and scans a table and its index', async () => {
    const definition = {
      partitionKey: 'id',
      sortKey: { name: 'n', type: 'N' },
      indexes: { byTag: { partitionKey: 'tag' } },
    };
    const app = shop(undefined, { tables: { Shop: definition } });
    const client = newClient();
    await app.connectClient(client);
    const items = [2, 10, 1].map((n) => ({ id: 'a', n, tag: `t${n}` }));
    await client.batchWrite({ RequestItems: { Shop: items.map((Item) => ({ PutRequest: { Item } })) } });
    await commit(app, create({ id: 'b', n: 1, tag: 't2' }), create(items[0]));

    const query = (name, value, more) =>
      client.query({
        TableName,
        KeyConditionExpression: `${name} = :v`,
        ExpressionAttributeValues: { ':v': value },
        ...more,
      });
    const first = await query('id', 'a', { ScanIndexForward: false, Limit: 2 });
    const rest = await query('id', 'a', { ScanIndexForward: false, ExclusiveStartKey: first.LastEvaluatedKey });
    expect([first, rest].map(({ Items }) => Items.map(({ n }) => n))).toEqual([[10, 2], [1]]);
    expect((await query('tag', 't2', { IndexName: 'byTag' })).Items).toEqual([items[0]]);
    expect((await client.scan({ TableName })).Count).toBe(3);
    const { Responses } = await client.batchGet({ RequestItems: { Shop: { Keys: [{ id: 'a', n: 2 }] } } });
    expect(Responses.Shop).toEqual([items[0]]);
  });

  test("runs transactions, and gets the SDK's errors", async () => {
    const [app, client] = [shop(), newClient()];
    await app.connectClient(client);
    await client.transactWrite({ TransactItems: [create({ id: 'a' })] });
    const again = { Put: { ...create({ id: 'a' }).Put, ReturnValuesOnConditionCheckFailure: 'ALL_OLD' } };
    await expect(client.transactWrite({ TransactItems: [create({ id: 'b' }), again] })).rejects.toMatchObject({
      name: 'TransactionCanceledException',
      CancellationReasons: [{ Code: 'None' }, { Code: 'ConditionalCheckFailed', Item: { id: { S: 'a' } } }],
    });
    const TransactItems = ['a', 'b'].map((id) => ({ Get: { TableName, Key: { id } } }));
    expect((await client.transactGet({ TransactItems })).Responses).toEqual([{ Item: { id: 'a' } }, {}]);
    await expect(client.put(again.Put)).rejects.toMatchObject({ name: 'ConditionalCheckFailedException' });
    await expect(client.scan({ TableName: 'Other' })).rejects.toMatchObject({ name: 'ResourceNotFoundException' });
    await expect(client.executeStatement({ Statement: 'SELECT 1' })).rejects.toThrow('do not support');
    await expect(app.connectClient({})).rejects.toThrow('takes a DynamoDBClient');
  });

  test('follows the latest connection until that is undone', async () => {
    const [first, second, client] = [shop(), shop(), newClient()];
    await first.table('Shop').put({ id: 'a' });
    await first.connectClient(client);
    const undo = await second.connectClient(client);
    expect((await client.scan({ TableName })).Count).toBe(0);
    undo();
    expect((await client.scan({ TableName })).Count).toBe(1);
  });
});

describe('several applications', () => {
  const worker = (applicationName, options) =>
    shop((_, tx) => tx.write(update('hits', 'ADD n :one')), { applicationName, ...options });

  test('that were made apart share a clock and their tables', async () => {
    const [billing, shipping] = [worker('Billing'), worker('Shipping')];
    await shipping.table('Shop').put({ id: 'hits', n: 10 });
    const onMessage = (_, tx) => {
      if (tx.attempt < 4) throw new Error('Not yet.');
      for (const to of ['Billing', 'Shipping']) tx.send('work', { to });
    };
    const orders = testApplication({ player: { onMessage }, connectTo: [billing, shipping] });
    await orders.send('order');
    await shipping.settle();
    expect([billing, shipping].map(({ attempts }) => attempts.map(({ atMs }) => atMs))).toEqual([[60_000], [60_000]]);
    expect(await orders.table('Shop').scan()).toEqual([{ id: 'hits', n: 12 }]);
    expect(await billing.send('a')).not.toBe(await shipping.send('a'));
  });

  test('must agree on names, tables and the time', async () => {
    const connect = (...connectTo) => worker('Orders', { connectTo });
    expect(() => connect(worker('A'), worker('A'))).toThrow('applicationName of its own');
    expect(() => connect(worker('A', { tables: { Shop: { partitionKey: 'pk' } } }))).toThrow('define it differently');
    const late = worker('B');
    await late.advance(1);
    expect(() => connect(worker('A'), late)).toThrow('before time moves');
  });
});

test('a handler that middleware has wrapped is told what to pass', () => {
  const player = createPlayer({ onMessage() {} });
  expect(() => testApplication({ player: (...args) => player(...args) })).toThrow('export the unwrapped handler');
});
