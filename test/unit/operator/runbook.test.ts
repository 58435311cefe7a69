// The procedures of docs/migrating.md and docs/operations.md that take more than one command.
import { NonRetryableError } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../../shared/core/model/settings.ts';

/** A FIFO application whose handler fails as each body says, until it is mended. */
function shop() {
  let isMended = false;
  const app = testApplication({
    fifo: true,
    circuitBreaker: true,
    player: {
      onMessage({ body }, tx) {
        if (!isMended && body.startsWith('dead')) throw new NonRetryableError('Rejected.');
        if (!isMended && body.startsWith('waiting')) throw new Error('Not yet.');
        tx.write({ Put: { TableName: 'Ledger', Item: { body } } });
      },
    },
  });
  return Object.assign(app, {
    mend: () => {
      isMended = true;
    },
    committed: () => app.writes.map(({ Put }) => Put.Item.body),
  });
}

const UNFINISHED = ['dead', 'waiting', 'parked', 'paused', 'scheduled'];

/** Leaves a message in each status. The id and the body both start with that status. */
async function leaveOneOfEach(app) {
  const send = (id, conversation, delay?) => app.send(id, { id, conversation, delay });
  await send('committed', 'a');
  await send('dead', 'a');
  await send('waiting', 'b');
  await send('scheduled', 'c', 3600);
  await app.advance(1000);
  await send('parked 1', 'a');
  await app.advance(1000);
  await send('parked 2', 'a');
  await app.advance(1000);
  await app.operator.command({ verb: 'openCircuit', name: 'onMessage', reason: 'maintenance' });
  await send('paused', 'd');
  await app.advance(1000);
  for (const status of ['committed', ...UNFINISHED]) {
    expect(app.statusOf(status === 'parked' ? 'parked 1' : status)).toBe(status);
  }
}

test("going back: the export has every unfinished message, and each conversation's in order", async () => {
  const app = shop();
  await leaveOneOfEach(app);
  await app.operator.disableQueue();
  await app.advance(MINUTE);

  const exported = [];
  for await (const message of app.operator.export({ filter: { status: UNFINISHED } })) exported.push(message);
  expect(exported.map(({ body }) => body).sort()).toEqual([
    'dead',
    'parked 1',
    'parked 2',
    'paused',
    'scheduled',
    'waiting',
  ]);
  const inConversation = exported.filter(({ conversation }) => conversation === 'a').map(({ body }) => body);
  expect(inConversation).toEqual(['dead', 'parked 1', 'parked 2']);
});

test('the ordered import: old dead letters play before the messages that waited in the queue', async () => {
  const app = shop();
  const fromQueue = 'https://sqs.invalid/0/old.fifo';
  app.ports.queues.add({ url: fromQueue });
  for (const body of ['old-1', 'old-2', 'old-3']) {
    const entry = { payload: { body, attributes: {} }, fifo: { group: 'a', deduplicationId: body } };
    await app.ports.queues.send({ url: fromQueue }, [entry]);
  }
  for (const body of ['live 1', 'live 2']) await app.sendRaw(body, { group: 'a' });
  // Lambda goes on receiving for a player with no concurrency, and gives each batch up.
  await app.ports.queues.receive('input', MINUTE);

  expect(await app.operator.import({ fromQueue })).toMatchObject({ done: 3 });
  await app.operator.replay({ all: true });
  await app.settle();
  expect(app.committed()).toEqual(['old-1', 'old-2', 'old-3', 'live 1', 'live 2']);
});

test('restoring the table: once the lost items are copied back, each message finishes once and in order', async () => {
  const app = shop();
  const { store } = app.ports;
  await leaveOneOfEach(app);
  const backup = store.rows().filter(({ key }) => /^(message|payload|conversation|circuit)#/.test(key.pk));

  await store.commit(backup.map(({ key }) => ({ type: 'remove', key })));
  // The tickets that come meanwhile find no record, and are deleted.
  await app.advance(2 * HOUR);
  expect(app.ports.queues.messages(0)).toEqual([]);

  await app.operator.disableQueue();
  await store.commit(backup.map((row) => ({ type: 'put', row })));
  await app.operator.enableQueue();

  app.mend();
  await app.operator.command({ verb: 'closeCircuit', name: 'onMessage' });
  await app.operator.replay('dead');
  await app.send('committed', { id: 'committed', conversation: 'a' });
  await app.settle();
  const committed = app.committed();
  expect(committed.toSorted()).toEqual(['committed', 'dead', 'parked 1', 'parked 2', 'paused', 'scheduled', 'waiting']);
  expect(committed.filter((body) => /dead|parked/.test(body))).toEqual(['dead', 'parked 1', 'parked 2']);
  expect(await app.operator.status()).toMatchObject({ dead: 0 });
});
