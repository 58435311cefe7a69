// What a transaction can do, on a deployed stack. Every message here is plain JSON, and reaches its method by `route`.
import { PutCommand } from '@aws-sdk/lib-dynamodb';
import { describe, test } from 'vitest';
import { documents, read } from '../../examples/documents.ts';
import { drain, probe, queues } from './probe.ts';

const sales = probe('Sales');
const { input } = (await sales.deployment()).queues;
const urlOf = (name) => input.replace(/[^/]+$/, name);
const arnOf = (topic) => `arn:aws:sns:${process.env.AWS_REGION}:${input.split('/').at(-2)}:${topic}`;
const item = (id) => read('SalesItems', { id });

describe.concurrent('a deployed transaction', () => {
  test('loses no increment of an item that 20 handlers read at once, and counts no attempt', async ({ expect }) => {
    const ids = await sales.client.sendAll(Array(20).fill(JSON.stringify({ type: 'increment', id: 'counter' })));
    await expect.poll(() => Promise.all(ids.map(sales.statusOf))).toEqual(Array(20).fill('committed'));
    expect(await item('counter')).toMatchObject({ tally: 20, _version: 20 });
    expect((await item('runs of counter')).tally).toBeGreaterThan(20);
    expect((await Promise.all(ids.map(sales.abortsOf))).flat()).toEqual([]);
  });

  test('finds an item with values of every type unchanged', async ({ expect }) => {
    const scalars = { text: '', fraction: 0.1, none: null, flag: false, bytes: new Uint8Array([1]) };
    const Item = { id: 'rich', ...scalars, list: [1, [scalars]], map: { scalars }, set: new Set(['b', 'a']) };
    await documents.send(new PutCommand({ TableName: 'SalesItems', Item }));
    await sales.send({ type: 'touch', id: 'rich' });
    await expect.poll(() => item('rich')).toEqual({ ...Item, touched: true, _version: 1 });
    expect(await item('runs of rich')).toMatchObject({ tally: 1 });
  });

  // Each run adds one to the tally, so the condition holds on the third.
  test.for([
    ['reject', 'compensated', { runs: 1, counted: 1 }],
    ['rerun', 'committed', { runs: 3, counted: 0 }],
    ['retry', 'committed', { runs: 3, counted: 2 }],
  ])('with onConditionFailed %s ends %s', async ([onConditionFailed, status, expected], { expect }) => {
    const id = await sales.send({ type: 'requireTally', id: onConditionFailed, atLeast: 3, onConditionFailed });
    await expect.poll(() => sales.statusOf(id)).toBe(status);
    const counted = (await sales.abortsOf(id)).length;
    expect({ runs: (await item(onConditionFailed)).tally, counted }).toEqual(expected);
  });

  test('runs a step once, and gives its result to later attempts and the exception class', async ({ expect }) => {
    const [recovers, fails] = await Promise.all([2, 99].map((failures) => sales.send({ type: 'charge', failures })));
    await expect.poll(() => Promise.all([recovers, fails].map(sales.statusOf))).toEqual(['committed', 'compensated']);
    const firstCharge = async (id) => (await sales.abortsOf(id))[0].error.message;
    expect(await item(recovers)).toMatchObject({ charge: await firstCharge(recovers) });
    expect(await item(fails)).toMatchObject({ attempts: 3, completed: { charge: await firstCharge(fails) } });
    for (const id of [recovers, fails]) expect(await item(`charges of ${id}`)).toMatchObject({ tally: 1 });
  });

  test('sets a timer, which is not early', async ({ expect }) => {
    await sales.send({ type: 'setTimer', id: 'soon', delay: 3 });
    await expect.poll(() => item('soon')).toBeDefined();
    // `setAt` is taken just after the timer's own reading of the clock.
    expect((await item('soon')).rungAt - (await item('timer of soon')).setAt).toBeGreaterThan(2900);
  });

  test("cancels a handler's timer and a client's", async ({ expect }) => {
    await sales.send({ type: 'setTimer', id: 'later', delay: 600 });
    await expect.poll(() => item('timer of later')).toBeDefined();
    const fromClient = await sales.send({ type: 'ring', id: 'much later' }, { delay: 30 * 24 * 3600 });
    for (const timer of [(await item('timer of later')).timer, fromClient]) {
      await expect.poll(() => sales.statusOf(timer)).toBe('scheduled');
      await sales.send({ type: 'cancel', timer });
      await expect.poll(() => sales.statusOf(timer)).toBe('discarded');
    }
  });

  test('publishes to a bus and a topic under its ids, and only from the attempt that commits', async ({ expect }) => {
    const publications = [
      { EventBusName: 'SalesBus', Source: 'sales', DetailType: 'Sold', Detail: '{"sku":"tea"}' },
      { TopicArn: arnOf('SalesTopic'), Message: 'Sold tea' },
    ];
    const id = await sales.send({ type: 'publish', publications, failures: 1 });
    await expect.poll(() => sales.statusOf(id)).toBe('committed');
    const [fromBus, fromTopic] = ['SalesBusFeed', 'SalesTopicFeed'].map((name) => drain(urlOf(name)));
    for (const feed of [fromBus, fromTopic]) await expect.poll(feed).not.toEqual([]);

    const { ids } = await item(id);
    expect((await fromBus()).map(({ body }) => JSON.parse(body))).toMatchObject([
      { 'detail-type': 'Sold', detail: { sku: 'tea' }, resources: [`sqs-antidote:${ids[0]}`] },
    ]);
    expect(await fromTopic()).toMatchObject([
      { body: 'Sold tea', attributes: { 'sqs-antidote': { stringValue: expect.stringContaining(ids[1]) } } },
    ]);
  });

  test('publishes to a FIFO topic in order', async ({ expect }) => {
    const texts = ['first', 'second', 'third', 'fourth'];
    const publications = texts.map((Message) => ({ TopicArn: arnOf('SalesOrdered.fifo'), Message }));
    await sales.send({ type: 'publish', publications });
    const feed = drain(urlOf('SalesOrderedFeed.fifo'));
    await expect.poll(async () => (await feed()).map(({ body }) => body)).toEqual(texts);
  });

  test('has finalClientRetry compensate for a send and a publication that are refused', async ({ expect }) => {
    const [to, TopicArn] = [urlOf('SalesGone'), arnOf('SalesGone')];
    const sender = await sales.send({ type: 'send', to });
    const publisher = await sales.send({ type: 'publish', publications: [{ TopicArn, Message: 'Hello' }] });
    await expect.poll(() => item(`refusal of ${sender}`)).toMatchObject({ to, body: 'Hello' });
    await expect.poll(() => item(`refusal of ${publisher}`)).toMatchObject({ to: TopicArn });
  });

  test('keeps the trace through a retry, a send and another retry', async ({ expect }) => {
    const traceHeader = 'Root=1-5759e988-bd862e3fe1be46a994272793;Sampled=1';
    const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
    const body = JSON.stringify({ type: 'trace', id: 'traced', hops: 1 });
    const attributes = { traceparent: { dataType: 'String', stringValue: traceparent } };
    await queues.send({ url: input }, [{ payload: { body, attributes }, traceHeader }]);
    await expect.poll(() => item('traced')).toBeDefined();
    expect(await item('traced')).toMatchObject({ traceHeader, traceparent });
  });
});
