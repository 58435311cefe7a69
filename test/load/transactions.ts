// Steps, publications and `finalClientRetry` under the kit's load model. Each returns its figures.
import { seededChance } from '../../shared/memory/chance.ts';
import { crowd, SECOND } from './crowd.ts';

const topic = (name) => `arn:aws:sns:us-east-1:000000000000:${name}`;
const tables = { Ledger: { partitionKey: 'id' }, Totals: { partitionKey: 'id' } };
const TOTAL = { TableName: 'Totals', Key: { id: 'all' } };

/** Reads the one total and writes it back, so any two transactions that overlap race. Resolves to the new total. */
async function increment(tx) {
  const n = ((await tx.get(TOTAL))?.n ?? 0) + 1;
  tx.write({ Put: { TableName: 'Totals', Item: { id: 'all', n } } });
  return n;
}

const totalIn = async (app) => (await app.table('Totals').get(TOTAL.Key))?.n;

/**
 * 500 messages at 100 a second each publish to a bus. About a fifth also publish to a topic that refuses them.
 * `finalClientRetry` counts each of those on one item, but throws for about one in ten. In the end the topic takes
 * messages again, and the dead ones are replayed.
 */
export async function refusalsInCrowd({ conversations = 0 } = {}) {
  const refusing = topic(conversations ? 'Refusing.fifo' : 'Refusing');
  const act = (name, tx) => {
    tx.publish({ Source: 'load', DetailType: name, Detail: '{}' });
    if (!name.startsWith('healthy')) tx.publish({ TopicArn: refusing, Message: name });
  };
  let hookRuns = 0;
  async function finalClientRetry({ message }, tx) {
    hookRuns++;
    await app.sleep(20);
    if (JSON.parse(message.body).Message.startsWith('unrefundable')) throw new Error('No refund.');
    await increment(tx);
  }
  const { app, send, steadily, sentAt, committedAt, extraRuns, longestWaitMs } = crowd({
    act,
    tables,
    fifo: conversations > 0,
    exceptionClass: { finalClientRetry },
  });
  app.refusePublishing(refusing);

  const { random } = seededChance(11);
  const nextKind = () => (random() < 0.8 ? 'healthy' : random() < 0.9 ? 'refused' : 'unrefundable');
  await steadily(100, 5 * SECOND, (index) =>
    send(`${nextKind()}-${index}`, conversations ? `G${index % conversations}` : undefined),
  );
  await app.settle();

  const sentOf = (kind) => [...sentAt.keys()].filter((name) => name.startsWith(kind)).length;
  const { dead, parked } = await app.ports.store.counts();
  const events = [...app.published];
  const publishedToBus = new Set(events.map(({ Resources }) => Resources[0])).size;
  app.ports.publisher.refusing.clear();
  await app.operator.replay({ all: true });
  await app.settle();
  return {
    refused: sentOf('refused') + sentOf('unrefundable'),
    unrefundable: sentOf('unrefundable'),
    committed: committedAt.size,
    publishedToBus,
    repeats: events.length - publishedToBus,
    extraRuns: extraRuns(),
    countedAttempts: app.eventsOf('Transaction Aborted').length,
    compensated: app.eventsOf('Message Compensated').length,
    total: await totalIn(app),
    dead,
    parked,
    sentByReplay: app.published.length - events.length,
    hookRuns,
    longestWaitSeconds: longestWaitMs(/./) / SECOND,
  };
}

/**
 * 500 messages at 100 a second each add one to the same item, take a step, and publish the new total. With `fifo` they
 * are one conversation. Each is sent `copies` times under one id.
 */
export async function stepsOnHotItem({ fifo = false, copies = 1 } = {}) {
  const charged = [];
  async function act(name, tx, app) {
    const total = await increment(tx);
    const charge = await tx.once('charge', async () => {
      const number = charged.push(name);
      await app.sleep(10);
      return number;
    });
    tx.publish({ TopicArn: topic(fifo ? 'Sales.fifo' : 'Sales'), Message: JSON.stringify({ name, total, charge }) });
  }
  const idempotencyKey = ({ body }) => body.split(' ', 1)[0];
  const { app, send, steadily, runs, committedAt } = crowd({
    act,
    tables,
    fifo,
    handlerMs: 0,
    player: { idempotencyKey },
  });
  await steadily(100, 5 * SECOND, async (index) => {
    for (let copy = 0; copy < copies; copy++) {
      await send(`m-${index}`, fifo ? 'A' : undefined);
      // Each copy reaches another poller, if one is free.
      await app.advance(0);
    }
  });
  await app.settle();

  const sales = app.published.map(({ Message }) => JSON.parse(Message));
  return {
    committed: committedAt.size,
    total: await totalIn(app),
    stepRuns: charged.length,
    published: sales.length,
    distinctTotals: new Set(sales.map(({ total }) => total)).size,
    wrongStepResults: sales.filter(({ name, charge }) => charged[charge - 1] !== name).length,
    outOfOrder: sales.filter(({ total }, index) => total !== index + 1).length,
    countedAttempts: app.eventsOf('Transaction Aborted').length,
    runsEach: runs.length / 500,
    writeUnitsEach: app.usage.writeUnits / 500,
  };
}
