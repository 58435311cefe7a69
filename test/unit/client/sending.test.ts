import { recorder } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test, vi } from 'vitest';
import { failing, idsWritten, ONE_ATTEMPT, put } from '../support.ts';

const ELSEWHERE = 'https://sqs.invalid/000000000000/Elsewhere';

describe('tx.send', () => {
  test('a message is sent only by the attempt that commits', async () => {
    const onMessage = ({ body }, tx) => {
      tx.write(put(body));
      if (body === 'parent') tx.send(`child of attempt ${tx.attempt}`);
      if (body === 'parent' && tx.attempt < 3) throw new Error('not yet');
    };
    const app = testApplication({ player: { onMessage } });
    await app.send('parent');
    await app.settle();
    expect(idsWritten(app)).toEqual(['parent', 'child of attempt 3']);
  });

  test('a send that SQS took but reported as failed arrives twice, and commits once', async () => {
    const onMessage = ({ body }, tx) => (body === 'parent' ? tx.send('child') : tx.write(put(body)));
    const app = testApplication({ player: { onMessage } });
    await app.send('parent');
    const send = app.ports.queues.send.bind(app.ports.queues);
    const spy = vi.spyOn(app.ports.queues, 'send').mockImplementationOnce(async (...args) => {
      await send(...args);
      throw new Error('socket hang up');
    });
    await app.settle();
    expect([spy.mock.calls.length, idsWritten(app)]).toEqual([2, ['child']]);
  });

  test('a hundred large messages from one transaction all arrive whole', async () => {
    const bodies = Array.from({ length: 100 }, (_, index) => String(index).padEnd(200_000, '.'));
    const app = testApplication({
      player: { onMessage: (_, tx) => bodies.map((body) => tx.send(body, { to: ELSEWHERE })) },
    });
    app.ports.queues.add({ url: ELSEWHERE });
    await app.send('parent');
    await app.settle();
    const arrived = new Set(app.ports.queues.messages({ url: ELSEWHERE }).map(({ payload }) => payload.body));
    expect(bodies.filter((body) => arrived.has(body))).toHaveLength(100);
  });

  test("one that can never be delivered ends in the sender's dead queue, and a replay delivers it", async () => {
    const app = testApplication({ player: { onMessage: (_, tx) => tx.send('invoice', { to: ELSEWHERE }) } });
    const parent = await app.send('parent');
    await app.settle();

    const deaths = app.eventsOf('Message Dead Lettered');
    expect(deaths).toMatchObject([{ kind: 'undeliverable', error: { name: 'QueueDoesNotExist' } }]);
    expect([app.statusOf(parent), app.deadQueue[0].body]).toEqual(['committed', 'invoice']);

    app.ports.queues.add({ url: ELSEWHERE });
    await app.operator.replay(deaths[0].messageId);
    await app.settle();
    expect(app.ports.queues.messages({ url: ELSEWHERE })).toMatchObject([{ payload: { body: 'invoice' } }]);
    expect(app.attempts).toHaveLength(1);
  });

  test('a loop ends at the cap on chain length', async () => {
    const app = testApplication({ maxChainLength: 20, player: { onMessage: (_, tx) => tx.send('again') } });
    await app.send('first');
    await app.settle();
    expect(app.attempts).toHaveLength(21);
    expect(app.eventsOf('Message Dead Lettered')).toMatchObject([
      { error: { message: expect.stringContaining('maxChainLength') } },
    ]);
  });

  test.each([
    [(tx) => tx.send(''), 'body is empty'],
    [(tx) => tx.send('\0'), 'character that SQS forbids'],
    [(tx) => tx.send({ not: 'a string' }), 'a recorder or a string'],
    [(tx) => tx.send('hello', { to: 'Stranger' }), 'No application named "Stranger" is connected'],
    [(tx) => tx.send('hello', { conversation: 'c' }), 'fifo'],
    [(tx) => tx.conversation, 'fifo'],
  ])('a send that cannot work fails its handler: %s', async (act, message) => {
    const app = testApplication({ retry: ONE_ATTEMPT, player: { onMessage: (_, tx) => act(tx) } });
    await app.send('parent');
    await app.settle();
    expect(app.attempts).toMatchObject([{ error: { message: expect.stringContaining(message) } }]);
  });
});

describe('the client', () => {
  const application = (options = {}) => testApplication({ player: { onMessage: failing(() => false) }, ...options });
  const bodies = Array.from({ length: 25 }, (_, index) => `m${index}`);

  test('it sends ten to a call', async () => {
    const app = application();
    const send = vi.spyOn(app.ports.queues, 'send');
    expect(new Set(await app.client.sendAll(bodies)).size).toBe(25);
    expect(send.mock.calls.map(([, entries]) => entries.length)).toEqual([10, 10, 5]);
  });

  test("a conversation's sends keep their order, even unawaited and when one fails at first", async () => {
    const app = application({ fifo: true });
    vi.spyOn(app.ports.queues, 'send').mockRejectedValueOnce(new Error('throttled'));
    const conversation = app.client.conversation('c');
    await Promise.all(bodies.map((body) => conversation.send(body)));
    await app.settle();
    expect(idsWritten(app)).toEqual(bodies);
  });

  test('the end of a conversation does not overtake a sendAll that is under way', async () => {
    const app = application({ fifo: true });
    await Promise.all([
      app.client.sendAll(bodies.map((message) => ({ message, conversation: 'c' }))),
      app.client.conversation('c').end(),
    ]);
    await app.settle();
    expect(idsWritten(app)).toEqual(bodies);
  });

  test('a message that gets a whole call refused does not take the others with it', async () => {
    const app = application();
    const send = app.ports.queues.send.bind(app.ports.queues);
    const refused = { status: 'refused', reason: { name: 'InvalidParameterValue', message: 'No.' } };
    app.ports.queues.send = async (queue, entries) =>
      entries.some(({ payload }) => payload.body === 'bad') ? entries.map(() => refused) : send(queue, entries);
    await expect(app.client.sendAll(['good', 'bad'])).rejects.toMatchObject({ unsent: [{ index: 1 }] });
  });

  test('it names the messages that it could not send', async () => {
    const app = application();
    app.ports.queues.remove('input');
    await expect(app.client.sendAll([{ message: 'a', id: 'one' }])).rejects.toMatchObject({
      name: 'SendError',
      unsent: [{ index: 0, id: 'one' }],
    });
  });

  test.each([
    [{ message: 'x'.repeat(2 ** 20 + 1) }, 'the limit is 1048576'],
    [{ message: recorder('Account') }, 'No call was made'],
    [{ message: 'a', id: '' }, 'A message id must be'],
    [{ message: 'a', attributes: { 'AWS.mine': 'a' } }, 'name that SQS forbids'],
    [{ message: 'a', conversation: 'two words' }, 'A conversation handle must be'],
    [{ message: 'a', conversation: 'c' }, 'Set fifo: true'],
  ])('one bad message is refused before any is sent: %#', async (bad, message) => {
    const app = application();
    await expect(app.client.sendAll(['good', bad])).rejects.toThrow(message);
    expect(app.ports.queues.messages('input')).toEqual([]);
  });
});
