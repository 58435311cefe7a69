import { NonRetryableError, unwrap } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test } from 'vitest';
import { handlersFrom } from '../../../shared/player/handlers.ts';
import { playBatch } from '../../../shared/player/player.ts';
import { idsWritten, MINUTE, put } from '../support.ts';

const order = (cents, more) => JSON.stringify({ orderId: 'o-1', cents, ...more });

function shop(first, options = {}, player = {}) {
  const onMessage = ({ body }, tx) => {
    const { cents } = JSON.parse(unwrap(tx.message).body);
    if (cents === 500 && first === 'waiting') throw new Error(body);
    if (cents === 500 && first !== 'committed') throw new NonRetryableError('No.');
    tx.write(put(cents));
  };
  const idempotencyKey = (message) => JSON.parse(unwrap(message).body).orderId;
  const exceptionClass = first === 'compensated' ? { onMessage() {} } : undefined;
  return testApplication({ ...options, exceptionClass, player: { idempotencyKey, onMessage, ...player } });
}

describe.each([false, true])('a second message under a used id (fifo: %s)', (fifo) => {
  const send = (app, body) => app.sendRaw(body, { group: fifo ? 'A' : undefined });

  test.each(['committed', 'waiting', 'dead', 'discarded', 'erased', 'compensated'])(
    'is dead at once when the first is %s, and plays once when it is replayed',
    async (first) => {
      const app = shop(first, { fifo });
      await send(app, order(500));
      await app.advance(1000);
      const discard = () => app.operator.discard('o-1', { reason: 'test', erase: first === 'erased' });
      if (first === 'discarded' || first === 'erased') await discard();

      const id = await send(app, order(9900));
      await app.advance(1000);
      expect(await app.operator.show(id)).toMatchObject({
        status: 'dead',
        kind: 'id-conflict',
        body: order(9900),
        error: { message: expect.stringContaining('Another message has used its id, "o-1"') },
      });

      if (first === 'waiting' || first === 'dead') await discard();
      await app.operator.replay(id);
      await app.settle();
      expect(idsWritten(app).filter((cents) => cents === 9900)).toEqual([9900]);
    },
  );

  test('is kept when both come in one batch, and a true duplicate is dropped', async () => {
    const app = shop('committed', { fifo });
    for (const cents of [500, 500, 9900]) await send(app, order(cents));
    await app.settle();
    expect([idsWritten(app), app.eventsOf('Message Dead Lettered')]).toMatchObject([[500], [{ kind: 'id-conflict' }]]);
  });
});

test('a resend is a duplicate in whatever wrapping it comes', async () => {
  const app = shop('committed');
  const notification = (MessageId) =>
    JSON.stringify({ Type: 'Notification', TopicArn: 't', MessageId, Message: order(500) });
  for (const body of [notification('a'), notification('b'), order(500)]) await app.sendRaw(body);
  await app.settle();
  expect([idsWritten(app), app.events]).toEqual([[500], []]);
});

test('a fingerprint lets resends differ in a timestamp, and one that throws compares whole bodies', async () => {
  const fingerprint = ({ body }) => JSON.parse(body).cents.toFixed();
  const app = shop('committed', {}, { fingerprint });
  for (const body of [order(500, { at: 1 }), order(500, { at: 2 }), order(600), order(null)]) await app.sendRaw(body);
  await app.settle();
  expect([idsWritten(app), app.deadQueue.map(({ body }) => body)]).toEqual([[500], [order(600), order(null)]]);
});

test('a resend of what arrived is still a duplicate after that was edited and committed', async () => {
  const app = shop('dead');
  await app.sendRaw(order(500));
  await app.settle();
  await app.operator.edit('o-1', { body: order(501) });
  await app.operator.replay('o-1');
  await app.advance(20 * 24 * 60 * MINUTE);
  await app.sendRaw(order(500));
  await app.settle();
  expect([idsWritten(app), app.eventsOf('Message Dead Lettered').length]).toEqual([[501], 1]);
});

describe('a FIFO message with a lower sequence number than the last', () => {
  async function afterPlaying(count, pick) {
    const onMessage = ({ body }, tx) => tx.write(put(body));
    const app = testApplication({ fifo: true, player: { onMessage } });
    for (let index = 0; index < count; index++) await app.sendRaw(`m${index}`, { group: 'A' });
    const late = pick(app.ports.queues.messages('input'));
    await app.settle();
    const deadline = app.ports.clock.now() + MINUTE;
    const delivery = { ...late, queue: 'input', receiptHandle: '', receiveCount: 2 };
    await Promise.all([playBatch(app.ports, handlersFrom({ onMessage }), [delivery], { deadline }), app.advance(1000)]);
    return [idsWritten(app).length, app.eventsOf('Message Dead Lettered').map(({ kind }) => kind)];
  }

  test('is a duplicate when it is one of the last 20', async () => {
    expect(await afterPlaying(25, (sent) => sent[5])).toEqual([25, []]);
  });

  test('is dead, unplayed, when it is not', async () => {
    const unseen = ([first]) => ({ ...first, origin: { ...first.origin, sqsMessageId: 'unseen' } });
    expect(await afterPlaying(3, unseen)).toEqual([3, ['out-of-order']]);
    expect(await afterPlaying(25, (sent) => sent[4])).toEqual([25, ['out-of-order']]);
  });
});

test.each(['committed', 'waiting', 'dead'])(
  'a fingerprint tells equal bodies apart when the first is %s',
  async (first) => {
    const app = shop(first, {}, { fingerprint: ({ body, attributes }) => (attributes.type?.stringValue ?? '') + body });
    await app.sendRaw(order(500));
    await app.advance(1000);
    const id = await app.sendRaw(order(500), { attributes: { type: 'cancel' } });
    await app.advance(1000);
    expect([app.statusOf('o-1'), (await app.operator.show(id)).kind]).toEqual([first, 'id-conflict']);
  },
);

test('two events with one detail differ by their type', async () => {
  const app = shop('committed');
  const event = (type) => `{"id":"${type}","source":"s","time":"t","detail-type":"${type}","detail":${order(500)}}`;
  for (const type of ['Placed', 'Placed', 'Cancelled']) await app.sendRaw(event(type));
  await app.settle();
  expect([idsWritten(app), app.deadQueue.map(({ body }) => body)]).toEqual([[500], [event('Cancelled')]]);
});

test('two copies of a conflicting message commit once when both are replayed', async () => {
  const app = shop('committed');
  for (const cents of [500, 9900, 9900]) await app.sendRaw(order(cents));
  await app.settle();
  expect(await app.operator.replay({ filter: { kind: 'id-conflict' } })).toMatchObject({ done: 2 });
  await app.settle();
  expect(idsWritten(app)).toEqual([500, 9900]);
});
