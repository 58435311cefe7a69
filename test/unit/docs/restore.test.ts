// "The table has been damaged" in docs/operations.md, when the counters and the switch are lost too.
import { DynamoDBClient, ScanCommand, UpdateItemCommand } from '@aws-sdk/client-dynamodb';
import { NonRetryableError } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { commit } from '../../../shared/aws/commit.ts';
import { totalOf } from '../../../shared/aws/counters.ts';
import { NO_COUNTS } from '../../../shared/core/model/items.ts';
import { HOUR, MINUTE } from '../../../shared/core/model/settings.ts';

const CIRCUIT = { name: 'onMessage', reason: 'maintenance' };

test('after the whole table is lost and copied back, the counts are right and paused messages resume', async () => {
  const onMessage = ({ body }) => {
    if (body === 'bad') throw new NonRetryableError('Rejected.');
  };
  const app = testApplication({ player: { onMessage } });
  const { operator } = app;
  const { store } = app.ports;
  await app.send('bad');
  await app.settle();
  await operator.command({ verb: 'openCircuit', ...CIRCUIT });
  const paused = [await app.send('first'), await app.send('second')];
  await app.advance(MINUTE);
  const [rows, counts] = [store.rows(), await store.counts()];

  const toZero = { ...NO_COUNTS, dead: -1, pausedBy: { onMessage: -2 } };
  await store.commit([...rows.map(({ key }) => ({ type: 'remove', key })), { type: 'count', by: toZero }]);
  expect(await store.counts()).toEqual(NO_COUNTS);
  // This one dies before anybody notices the damage.
  await app.send('bad');
  await app.advance(2 * HOUR);

  await operator.disableQueue();
  const copied = rows.filter(({ key }) => /^(message|payload|conversation|circuit)#/.test(key.pk));
  await store.commit([...copied.map((row) => ({ type: 'put', row })), { type: 'count', by: counts }]);
  await operator.command({ verb: 'closeCircuit', ...CIRCUIT });
  await operator.command({ verb: 'openCircuit', ...CIRCUIT });
  await operator.enableQueue();

  paused.push(await app.send('third'));
  await app.advance(HOUR);
  expect(await operator.status()).toMatchObject({ dead: 2, circuits: [{ state: 'open', paused: 3 }] });

  await operator.command({ verb: 'closeCircuit', ...CIRCUIT });
  await app.settle();
  expect(paused.map((id) => app.statusOf(id))).toEqual(['committed', 'committed', 'committed']);
  expect(await operator.status()).toMatchObject({ dead: 2, circuits: [] });
});

test("adding a restored counter's numbers keeps what was counted since the damage", async () => {
  const shape = { partitionKey: 'pk', sortKey: 'sk' };
  const app = testApplication({ player: { onMessage() {} }, tables: { Live: shape, Restored: shape } });
  const client = new DynamoDBClient();
  await app.connectClient(client);
  const count = (table, by) => commit(client, table, [{ type: 'count', by: { ...NO_COUNTS, ...by } }]);
  const itemsOf = async (TableName) => (await client.send(new ScanCommand({ TableName }))).Items;

  // Both counts go to one item, which a plain copy would overwrite.
  const random = vi.spyOn(Math, 'random').mockReturnValue(0);
  onTestFinished(() => random.mockRestore());
  await count('Restored', { dead: 3, held: 1, parked: 2, pausedBy: { Account: 5 } });
  await count('Live', { dead: 1 });

  for (const { pk, sk, format, ...numbers } of await itemsOf('Restored')) {
    for (const [name, number] of Object.entries(numbers)) {
      const update = new UpdateItemCommand({
        TableName: 'Live',
        Key: { pk, sk },
        UpdateExpression: 'SET #format = :format ADD #name :number',
        ExpressionAttributeNames: { '#format': 'format', '#name': name },
        ExpressionAttributeValues: { ':format': format, ':number': number },
      });
      await client.send(update);
    }
  }

  const counters = await itemsOf('Live');
  expect(counters).toHaveLength(1);
  expect(totalOf(counters)).toEqual({ dead: 4, held: 1, parked: 2, staleCopies: 0, pausedBy: { Account: 5 } });
});
