import { testApplication } from 'sqs-antidote/testing';
import { expect, test } from 'vitest';

const count = {
  Update: { TableName: 'T', Key: { id: 1 }, UpdateExpression: 'ADD n :n', ExpressionAttributeValues: { ':n': 1 } },
};

async function play(bodies, onMessage, options = {}) {
  const app = testApplication({ ...options, player: { onMessage: (message, tx) => onMessage(app, tx, message.body) } });
  for (const body of bodies) await app.sendRaw(body, { group: options.fifo ? 'A' : undefined });
  await app.settle();
  return app;
}

const startsOf = (app) => app.attempts.map(({ atMs }) => atMs);

test('pollers limit the invocations that run at a time', async () => {
  const app = await play([...'abcde'], (app) => app.sleep(1000), { pollers: 2, batchSize: 1 });
  expect(startsOf(app)).toEqual([0, 0, 1000, 1000, 2000]);
});

test('a FIFO group is locked while its message is in flight', async () => {
  const app = await play([...'abc'], (app) => app.sleep(1000), { fifo: true, pollers: 5, batchSize: 1 });
  expect(startsOf(app)).toEqual([0, 1000, 2000]);
});

test('with latency a batch takes a poll, a read and a transaction, and the next one waits its turn', async () => {
  const app = await play([...'ab'], (_, tx) => tx.write(count), { latency: true, pollers: 1, batchSize: 1 });
  expect(startsOf(app)).toEqual([10, 40]);
  expect(app.usage).toEqual({ calls: 4, writeUnits: 8, readUnits: 4 });
});

test('a transaction that overlaps another on an item is cancelled, and billed', async () => {
  const app = await play([...'ab'], (_, tx) => tx.write(count), { latency: true, batchSize: 1 });
  expect([app.writes.length, app.attempts.length, app.usage.writeUnits]).toEqual([2, 2, 12]);
});

test("a crash ends the batch-mates' handlers too, and they come back after the visibility timeout", async () => {
  const finished = [];
  const app = await play(['mate', 'crash'], async (app, _, body) => {
    if (body === 'crash' && app.elapsedMs === 0) await app.crash();
    await app.sleep(10);
    finished.push(app.elapsedMs);
  });
  expect([finished, app.events]).toEqual([[120_010, 120_010], []]);
  expect(() => app.crash()).toThrow('call it from one');
});
