import { testApplication } from 'sqs-antidote/testing';
import { expect, test, vi } from 'vitest';
import { idsWritten, ONE_ATTEMPT, put } from '../support.ts';

const names = (count) => Array.from({ length: count }, (_, index) => `m${index}`);

const addToAccount = (values) => ({
  Update: {
    TableName: 'Accounts',
    Key: { id: 'one' },
    UpdateExpression: 'ADD cents :cents',
    ExpressionAttributeValues: values,
  },
});

async function play(bodies, onMessage, options = {}) {
  const app = testApplication({ retry: ONE_ATTEMPT, batchSize: 100, player: { onMessage }, ...options });
  const [get, commit] = [vi.spyOn(app.ports.store, 'get'), vi.spyOn(app.ports.store, 'commit')];
  await app.client.sendAll(bodies);
  await app.settle();
  return { app, get, commit };
}

test('the happy path is two calls for a batch', async () => {
  const { app, get, commit } = await play(names(10), ({ body }, tx) => tx.write(put(body)));
  expect(idsWritten(app)).toEqual(names(10));
  expect([get.mock.calls.length, commit.mock.calls.length]).toEqual([1, 1]);
});

test('a handler that stages nothing needs no transaction', async () => {
  const { commit } = await play(names(3), () => {});
  expect(commit.mock.calls.map(([actions]) => actions.length)).toEqual([1, 1, 1]);
});

test('a batch is split before it reaches the limits on actions and on bytes', async () => {
  const heavy = (id) => ({
    Put: { TableName: 'Ledger', Item: { id, text: 'x'.repeat(id.endsWith('/0') ? 300_000 : 1) } },
  });
  const { app, commit } = await play(names(30), ({ body }, tx) =>
    tx.write(...names(5).map((_, n) => heavy(`${body}/${n}`))),
  );
  expect(app.writes).toHaveLength(150);
  expect(commit.mock.settledResults.map(({ value }) => value.status)).toEqual(Array(3).fill('committed'));
});

test('ten messages update one account; one stages a malformed expression, and one 150 writes', async () => {
  const { app } = await play([...names(10), 'malformed', 'greedy'], ({ body }, tx) => {
    tx.write(put(body), addToAccount(body === 'malformed' ? { ':other': 1 } : { ':cents': 1 }));
    if (body === 'greedy') tx.write(...names(148).map(put));
  });

  expect(app.writes.filter((write) => write.Update)).toHaveLength(10);
  expect(app.attempts).toHaveLength(12);
  expect(
    app
      .eventsOf('Transaction Aborted')
      .map(({ error }) => error.message)
      .toSorted(),
  ).toEqual([
    expect.stringMatching(/^Write 2 \(Update on Accounts\) failed/),
    'Write 91 (Put on Ledger) is past the limit of 90 writes.',
  ]);
});

test.each(['condition', 'invalid', 'refused'])(
  'when one write fails (%s), the others commit without running again',
  async (failure) => {
    const judge = ({ Put }) => (Put.Item.id === 'm4' ? failure : undefined);
    const { app } = await play(names(10), ({ body }, tx) => tx.write(put(body)), { judge });

    expect(idsWritten(app).toSorted()).toEqual(names(10).filter((name) => name !== 'm4'));
    expect(app.attempts).toHaveLength(10);
    expect(app.eventsOf('Transaction Aborted')).toMatchObject([
      { error: { message: expect.stringContaining('Write 1') } },
    ]);
  },
);

test("a condition that fails because of a batch-mate's commit runs again, with no attempt counted", async () => {
  const version = () => app.writes.length;
  const app = testApplication({
    retry: ONE_ATTEMPT,
    judge: ({ Update }) => (Update.ExpressionAttributeValues[':cents'] === version() ? undefined : 'condition'),
    player: { onMessage: (_, tx) => tx.write(addToAccount({ ':cents': version() })) },
  });
  await app.client.sendAll(names(5));
  await app.settle();
  expect([app.writes.length, app.attempts.length, app.events]).toEqual([5, 9, []]);
});

test('a slow handler does not keep its batch-mates uncommitted', async () => {
  const onMessage = ({ body }, tx) => (body === 'slow' ? new Promise(() => {}) : tx.write(put(body)));
  const app = testApplication({ patienceMs: 1, player: { onMessage } });
  await app.client.sendAll(['slow', 'quick']);
  await app.advance(100);
  expect(idsWritten(app)).toEqual(['quick']);
});

test('a handler may reuse the object that it staged', async () => {
  const { app } = await play(['one'], (_, tx) => {
    const write = put('first');
    tx.write(write);
    write.Put.Item.id = 'second';
    tx.write(write);
  });
  expect(idsWritten(app)).toEqual(['first', 'second']);
});

test('no more handlers run at once than the setting allows', async () => {
  let running = 0;
  const peaks = [];
  const onMessage = async () => {
    peaks.push(++running);
    await new Promise(setImmediate);
    running--;
  };
  await play(names(20), onMessage, { concurrency: 3 });
  expect([peaks.length, Math.max(...peaks)]).toEqual([20, 3]);
});

test('a batch in which everything fails costs less than one call for each attempt', async () => {
  const app = testApplication({ player: { onMessage: () => Promise.reject(new Error('down')) } });
  await app.client.sendAll(names(10));
  const { store, queues, bus } = app.ports;
  const spies = [vi.spyOn(store, 'get'), vi.spyOn(store, 'commit'), vi.spyOn(queues, 'send'), vi.spyOn(bus, 'publish')];
  await app.advance(30_000);
  expect(app.attempts).toHaveLength(30);
  expect(spies.flatMap((spy) => spy.mock.calls).length).toBeLessThan(30);
});

test('writes that are too large only together with the conversation count as an attempt, and are not tried for ever', async () => {
  const onMessage = (_, tx) => {
    tx.conversation.state = 'x'.repeat(250_000);
    tx.write(...names(10).map((id) => ({ Put: { TableName: 'Ledger', Item: { id, text: 'x'.repeat(400_000) } } })));
  };
  const { app } = await play(['heavy'], onMessage, { fifo: true });
  expect(app.attempts).toMatchObject([{ error: { message: expect.stringContaining('The transaction as a whole') } }]);
});

test('two writes of one message to one item are named', async () => {
  const { app } = await play(['twice'], (_, tx) => tx.write(addToAccount({}), put('other'), addToAccount({})));
  expect(app.attempts[0].error.message).toMatch(/^Write 3 \(Update on \w+\) is on the same item as write 1\./);
});

test('a transaction can be spread, for a log', async () => {
  const { app } = await play(['one'], (_, tx) => tx.write(put({ ...tx }.attempt)));
  expect(idsWritten(app)).toEqual([1]);
});
