import { defineComponent, defineExceptionClass, recorder } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test, vi } from 'vitest';
import { idsWritten, ONE_ATTEMPT, put } from '../support.ts';

const TOPIC = 'arn:aws:sns:us-east-1:000000000000:Orders';
const FIFO_TOPIC = `${TOPIC}.fifo`;
const event = (Detail = '{}') => ({ EventBusName: 'Shop', Source: 'shop', DetailType: 'Paid', Detail });
const FAILED = { status: 'failed', reason: { name: 'InternalError', message: 'Try again.' } };

describe.each([false, true])('with fifo: %s', (fifo) => {
  async function played(onMessage, options, prepare = () => {}) {
    const app = testApplication({ fifo, player: { onMessage }, ...options });
    prepare(app);
    const id = await app.send('order');
    await app.settle();
    return { app, id };
  }

  test('only the attempt that commits publishes, under the id that every attempt was given', async () => {
    const ids = new Set();
    const { app } = await played((_, tx) => {
      ids.add(tx.publish(event(`{"attempt":${tx.attempt}}`)));
      ids.add(tx.publish({ TopicArn: TOPIC, Message: `attempt ${tx.attempt}` }));
      if (tx.attempt < 5) throw new Error('boom');
    });
    const [eventId, messageId, ...others] = ids;
    expect(others).toEqual([]);
    expect(app.published).toMatchObject([
      { ...event('{"attempt":5}'), Resources: [`sqs-antidote:${eventId}`] },
      {
        Message: 'attempt 5',
        MessageAttributes: { 'sqs-antidote': { StringValue: expect.stringContaining(messageId) } },
      },
    ]);
  });

  test('nothing is published when the commit fails', async () => {
    const stage = (_, tx) => [tx.publish(event()), tx.write(put('a'))];
    const { app, id } = await played(stage, { judge: () => 'condition', retry: ONE_ATTEMPT });
    expect(app.statusOf(id)).toBe('dead');
    expect(app.published).toEqual([]);
  });

  test('a publication whose answer is lost is repeated as it was', async () => {
    const loseAnswer = ({ ports: { publisher } }) =>
      vi.spyOn(publisher, 'publish').mockImplementationOnce(async (...call) => {
        await publisher.publish(...call);
        throw new Error('socket hang up');
      });
    const { app } = await played((_, tx) => tx.publish(event()), {}, loseAnswer);
    expect(app.published).toEqual([app.published[0], app.published[0]]);
    expect(app.attempts).toHaveLength(1);
  });

  test("a FIFO topic gets a handler's messages in order, though the first fails for a while", async () => {
    const failAtFirst = ({ ports: { publisher } }) => {
      const publish = vi.spyOn(publisher, 'publish');
      for (let calls = 0; calls < 12; calls++) publish.mockResolvedValueOnce([FAILED]);
    };
    const publishAll = (_, tx) => [...'abc'].map((Message) => tx.publish({ TopicArn: FIFO_TOPIC, Message }));
    const { app } = await played(publishAll, {}, failAtFirst);
    const deduplicated = new Map(app.published.map((entry) => [entry.MessageDeduplicationId, entry.Message]));
    expect([...deduplicated.values()]).toEqual([...'abc']);
    expect(new Set(app.published.map(({ MessageGroupId }) => MessageGroupId)).size).toBe(1);
  });

  test('large publications arrive whole, with their times and bytes', async () => {
    const large = { ...event(JSON.stringify({ text: 'x'.repeat(900_000) })), Time: new Date(0) };
    const MessageAttributes = { b: { DataType: 'Binary', BinaryValue: Buffer.from([0, 255]) } };
    const message = { TopicArn: TOPIC, Message: 'x'.repeat(200_000), MessageAttributes };
    const { app } = await played((_, tx) => [large, large, message, message].map(tx.publish));
    expect(app.published.filter(({ Detail }) => Detail)).toMatchObject([large, large]);
    expect(app.published.filter(({ Message }) => Message)).toMatchObject([message, message]);
  });

  test.each([
    [event(JSON.stringify({ text: 'x'.repeat(1_000_000) })), 'the limit is 999999'],
    [{ TopicArn: TOPIC, Message: 'x'.repeat(256 * 1024) }, 'the limit is 262144'],
    [event('[]'), 'JSON object'],
    [{ TopicArn: undefined, Message: 'a' }, 'needs a TopicArn'],
    [{ ...event(), Source: '' }, 'needs a Source'],
  ])('what would be refused fails in the handler (%#)', async (publication, message) => {
    const { app } = await played((_, tx) => tx.publish(publication), { retry: ONE_ATTEMPT });
    expect(app.attempts[0].error.message).toContain(message);
  });

  describe('a refusal', () => {
    const publish = (_, tx) => tx.publish(event());
    const refuse = (app) => app.refusePublishing('Shop');

    test.each([
      ['no exception class', undefined],
      ['no finalClientRetry', { onMessage: () => {} }],
      ['a finalClientRetry that throws', { finalClientRetry: () => Promise.reject(new Error('boom')) }],
    ])('is dead with %s, and a replay publishes it', async (_, exceptionClass) => {
      const { app } = await played(publish, { exceptionClass }, refuse);
      const [death, ...others] = app.eventsOf('Message Dead Lettered');
      expect([death.kind, others]).toEqual(['undeliverable', []]);
      app.ports.publisher.refusing.clear();
      await app.operator.replay({ ids: [death.messageId] });
      await app.settle();
      expect(app.published).toMatchObject([event()]);
      expect(app.attempts).toHaveLength(1);
    });

    test.each([
      ['an event', publish, 'Shop', 'Paid'],
      [
        'a message',
        (_, tx) => tx.send('hello', { to: 'https://sqs.invalid/0/Gone' }),
        'https://sqs.invalid/0/Gone',
        'hello',
      ],
      [
        'a timer',
        (_, tx) => tx.send('hello', { to: 'https://sqs.invalid/0/Gone', delay: 3600 }),
        'https://sqs.invalid/0/Gone',
        'hello',
      ],
    ])('of %s is compensated by finalClientRetry', async (_, onMessage, to, text) => {
      const finalClientRetry = vi.fn((_, tx) => tx.write(put('undone')));
      const { app, id } = await played(onMessage, { exceptionClass: { finalClientRetry } }, refuse);
      expect(finalClientRetry.mock.calls).toMatchObject([
        [{ to, senderId: id, message: { body: expect.stringContaining(text) } }, { compensating: true }],
      ]);
      expect(idsWritten(app)).toEqual(['undone']);
      expect(app.deadQueue).toEqual([]);
    });

    test("goes to the exception class of the sender's component", async () => {
      const orders = defineComponent({ name: 'Orders', methods: { pay: publish } });
      const undoing = (name) => (_, tx) => tx.write(put(name));
      const own = defineExceptionClass(orders, { methods: { pay() {} }, finalClientRetry: undoing('own') });
      const exceptionClass = { components: [own], finalClientRetry: undoing('general') };
      const app = testApplication({ fifo, player: { components: [orders] }, exceptionClass });
      refuse(app);
      const call = recorder('Orders');
      call.pay({});
      await app.send(call);
      await app.settle();
      expect(idsWritten(app)).toEqual(['own']);
    });
  });
});

test('what a conversation publishes to a FIFO topic waits behind what that has refused', async () => {
  const onMessage = ({ body }, tx) => tx.publish({ TopicArn: FIFO_TOPIC, Message: body });
  const app = testApplication({ fifo: true, player: { onMessage } });
  const conversation = app.client.conversation('A');
  app.refusePublishing(FIFO_TOPIC);
  await conversation.send('a');
  await app.settle();
  app.ports.publisher.refusing.clear();
  await conversation.send('b');
  await app.settle();
  expect(app.published).toEqual([]);

  await app.operator.replay({ filter: {} });
  await conversation.send('c');
  await app.settle();
  expect(app.published).toMatchObject([...'abc'].map((Message) => ({ Message, MessageGroupId: 'A' })));
});
