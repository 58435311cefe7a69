import { NonRetryableError } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test, vi } from 'vitest';
import { sleep } from '../../../shared/engine/retries.ts';
import { failing, idsWritten, MINUTE, ONE_ATTEMPT, put } from '../support.ts';

const SLOW_RETRIES = { inputAttempts: 1 };

/** Sends as any producer would. A body's first letter is its conversation. */
async function sendAll(app, ...bodies) {
  const ids = [];
  for (const body of bodies) ids.push(await app.sendRaw(body, { group: body[0] }));
  return ids;
}

const fifo = (onMessage, options = {}) =>
  testApplication({ fifo: true, retry: SLOW_RETRIES, player: { onMessage }, ...options });
const abortsOf = (app) => app.eventsOf('Transaction Aborted').map(({ messageId }) => messageId);

describe('order', () => {
  test('A1 fails twice: B1 commits at once, and then A1, A2 and A3, the last two with no failed attempt', async () => {
    const app = fifo(failing(({ body }, tx) => body === 'A1' && tx.attempt <= 2));
    const [a1] = await sendAll(app, 'A1', 'A2', 'A3', 'B1');
    await app.advance(1000);
    expect(idsWritten(app)).toEqual(['B1']);
    expect(await app.operator.showConversation('A')).toMatchObject({
      status: 'held',
      messages: [
        { body: 'A1', status: 'waiting' },
        { body: 'A2', status: 'parked' },
        { body: 'A3', status: 'parked' },
      ],
    });

    await app.settle();
    expect(idsWritten(app)).toEqual(['B1', 'A1', 'A2', 'A3']);
    expect(abortsOf(app)).toEqual([a1, a1]);
    expect(await app.operator.showConversation('A')).toMatchObject({ status: 'open', length: 0 });
  });

  test('A4 arrives while A2 and A3 are being released', async () => {
    const app = fifo(async ({ body }, tx) => {
      if (body === 'A1' && tx.attempt === 1) throw new Error('boom');
      if (body === 'A2') {
        await sendAll(app, 'A4');
        await new Promise((resolve) => app.ports.clock.after(50, resolve));
        // It waits in SQS, and is not parked.
        expect((await app.operator.showConversation('A')).length).toBe(2);
      }
      tx.write(put(body));
    });
    await sendAll(app, 'A1', 'A2', 'A3');
    await app.settle();
    expect(idsWritten(app)).toEqual(['A1', 'A2', 'A3', 'A4']);
    expect(app.attempts).toHaveLength(5);
  });

  test('a parked message fails once it is released, and holds the rest', async () => {
    const app = fifo(failing(({ body }, tx) => body !== 'A3' && tx.attempt === 1));
    await sendAll(app, 'A1', 'A2', 'A3');
    await app.advance(1.5 * MINUTE);
    expect(idsWritten(app)).toEqual(['A1']);
    await app.settle();
    expect(idsWritten(app)).toEqual(['A1', 'A2', 'A3']);
  });

  test('a compensation releases the conversation, and has its state', async () => {
    const onMessage = ({ body }, tx) => {
      if (body === 'A1') throw new NonRetryableError('no');
      tx.write(put(`${body} after ${tx.conversation.state}`));
    };
    const exceptionClass = { onMessage: (_, tx) => Object.assign(tx.conversation, { state: 'a refund' }) };
    const app = fifo(onMessage, { exceptionClass });
    await sendAll(app, 'A1', 'A2');
    await app.settle();
    expect(idsWritten(app)).toEqual(['A2 after a refund']);
  });

  test.each(['replay', 'discard'])(
    'A1 is dead with 10,000 parked behind it, and a %s releases them all',
    async (verb) => {
      let broken = true;
      const app = fifo(
        ({ body }, tx) => {
          if (body === 'A1' && broken) throw new Error('boom');
          tx.write(put(body));
        },
        { retry: ONE_ATTEMPT },
      );
      const parked = Array.from({ length: 10_000 }, (_, index) => `A${index + 2}`);
      const [a1] = await sendAll(app, 'A1');
      for (let start = 0; start < parked.length; start += 50) {
        await sendAll(app, ...parked.slice(start, start + 50));
        await app.advance(0);
      }
      await sendAll(app, 'B1');
      await app.advance(1000);
      expect(idsWritten(app)).toEqual(['B1']);

      broken = false;
      await app.operator[verb](a1, { reason: 'obsolete' });
      // Each commit takes 10 ms, so the release needs several invocations.
      const { store, clock, queues } = app.ports;
      const commit = store.commit.bind(store);
      let commits = 0;
      store.commit = (actions) =>
        new Promise((resolve) => clock.after(10, resolve)).then(() => ++commits && commit(actions));
      const tickets = vi.spyOn(queues, 'send');
      await app.settle();

      expect(idsWritten(app)).toEqual(['B1', ...(verb === 'replay' ? ['A1'] : []), ...parked]);
      expect(tickets.mock.calls.length).toBeGreaterThanOrEqual(3);
      expect(commits).toBeLessThan(10_100);
    },
  );

  test('a batch is parked in one commit', async () => {
    const app = fifo(
      failing(({ body }) => body === 'A0'),
      { retry: ONE_ATTEMPT },
    );
    await sendAll(app, 'A0');
    await app.settle();
    const commit = vi.spyOn(app.ports.store, 'commit');
    await sendAll(app, ...Array.from({ length: 10 }, (_, index) => `A${index + 1}`));
    await app.settle();
    expect([commit.mock.calls.length, (await app.operator.showConversation('A')).length]).toEqual([1, 11]);
  });

  test.each([1, 250])('%i discarded from the middle do not stall the backlog', async (count) => {
    const app = fifo(failing(({ body }, tx) => body === 'A1' && tx.attempt === 1));
    const ids = await sendAll(app, 'A1', ...Array(count).fill('A2'), 'A3');
    await app.advance(1000);
    await app.operator.discard({ ids: ids.slice(1, -1) }, { reason: 'cancelled' });
    await app.advance(MINUTE);
    expect(idsWritten(app)).toEqual(['A1', 'A3']);
  });

  test('a gap that takes too long to cross is left to the next invocation', async () => {
    const app = fifo(
      failing(({ body }) => body === 'A1'),
      { retry: ONE_ATTEMPT },
    );
    const ids = await sendAll(app, 'A1', ...Array(900).fill('A2'), 'A3');
    await app.settle();
    await app.operator.discard({ ids: ids.slice(0, -1) }, { reason: 'cancelled' });
    const { store, clock, queues } = app.ports;
    const commit = store.commit.bind(store);
    store.commit = (actions) => sleep(clock, actions.length > 90 ? 7000 : 0).then(() => commit(actions));
    const deletes = vi.spyOn(queues, 'delete');
    await app.advance(MINUTE);
    expect([deletes.mock.calls.length, app.writes]).toEqual([1, []]);
    await app.advance(MINUTE / 2);
    expect(idsWritten(app)).toEqual(['A3']);
  });

  test('a backlog entry that a query misses, because it is just being written, is not taken for a gap', async () => {
    const app = fifo(failing(({ body }, tx) => body === 'A1' && tx.attempt === 1));
    await sendAll(app, 'A1', 'A2', 'A3', 'A4');
    const { store } = app.ports;
    const backlog = store.backlog.bind(store);
    vi.spyOn(store, 'backlog').mockImplementationOnce(async (...args) => (await backlog(...args)).toSpliced(1, 1));
    await app.advance(MINUTE + 1000);
    expect(idsWritten(app)).toEqual(['A1', 'A2', 'A3', 'A4']);
  });

  test('the messages that a conversation sends keep its order through an outage', async () => {
    const out = { url: 'https://sqs.invalid/000000000000/Out.fifo' };
    const app = fifo(({ body }, tx) => [1, 2].map((part) => tx.send(`${body}.${part}`, { to: out.url })));
    app.ports.queues.add(out);
    await sendAll(app, 'A1', 'A2');
    const outage = vi.spyOn(app.ports.queues, 'send').mockRejectedValue(new Error('down'));
    await app.advance(5 * MINUTE);
    outage.mockRestore();
    await app.settle();
    expect(app.ports.queues.messages(out).map(({ payload }) => payload.body)).toEqual(['A1.1', 'A1.2', 'A2.1', 'A2.2']);
  });
});

test('when a queue refuses a message, the later ones wait behind it until it is replayed', async () => {
  const out = { url: 'https://sqs.invalid/000000000000/Out.fifo' };
  const app = fifo(({ body }, tx) => tx.send(body, { to: out.url }));
  await sendAll(app, 'A1');
  await app.settle();
  app.ports.queues.add(out);
  await sendAll(app, 'A2', 'B1');
  await app.settle();
  await app.operator.replay(app.eventsOf('Message Dead Lettered')[0].messageId);
  await app.settle();
  await sendAll(app, 'A3');
  await app.settle();
  expect(app.ports.queues.messages(out).map(({ payload }) => payload.body)).toEqual(['B1', 'A1', 'A2', 'A3']);
});

describe('state', () => {
  test("each message sees the last one's state, and a failed attempt leaves none", async () => {
    const app = fifo(({ body }, tx) => {
      tx.conversation.state ??= [];
      tx.conversation.state.push(body);
      if (body === 'A2' && tx.attempt === 1) throw new Error('boom');
    });
    await sendAll(app, 'A1', 'A2', 'A3');
    await app.settle();
    expect((await app.operator.showConversation('A')).state).toEqual(['A1', 'A2', 'A3']);
  });

  test.each([
    [(conversation) => Object.assign(conversation, { state: 'x'.repeat(300_000) }), 'the limit is 262144'],
    [(conversation) => Object.assign(conversation, { state: { total: 1n } }), 'must be JSON'],
    [(conversation) => conversation.end({ code: 0, description: 'zero' }), 'positive whole number'],
    [(conversation) => conversation.end({ code: 1, description: 'x'.repeat(3001) }), 'up to 3000 characters'],
    [(conversation) => conversation.reply('hello'), 'nobody to reply to'],
  ])('bad input gets a clear error, and the message is kept: %#', async (act, message) => {
    const app = fifo((_, tx) => act(tx.conversation), { retry: ONE_ATTEMPT });
    const [id] = await sendAll(app, 'A1');
    await app.settle();
    expect(await app.operator.show(id)).toMatchObject({
      status: 'dead',
      body: 'A1',
      error: { message: expect.stringContaining(message) },
    });
  });
});

describe('ending', () => {
  const noteEnd = ({ conversation, by, error, cleanup }, tx) =>
    tx.write(put(`${conversation} ended by ${by}${error ? ` with ${error.code}` : ''}${cleanup ? ' quietly' : ''}`));

  function twoSides(serve) {
    const side = (applicationName, onMessage, connectTo) =>
      testApplication({
        applicationName,
        fifo: true,
        retry: SLOW_RETRIES,
        connectTo,
        player: { onMessage, onConversationEnded: noteEnd },
      });
    const desk = side(
      'Desk',
      failing(() => false),
    );
    const store = side('Store', serve, desk);
    return { desk, store, conversation: store.client.conversation('c', { from: 'Desk' }) };
  }

  test.each([
    [(conversation) => conversation.end(), ['c ended by other-side'], 'c ended by this-side'],
    [
      (conversation) => conversation.end({ code: 127, description: 'No.' }),
      ['c ended by other-side with 127'],
      'c ended by this-side with 127',
    ],
    [(conversation) => conversation.cleanup(), [], 'c ended by this-side quietly'],
  ])('a handler replies and ends, and each side hears what it should: %#', async (end, told, own) => {
    const { desk, store, conversation } = twoSides(({ body }, tx) => {
      tx.conversation.reply(`re: ${body}`);
      if (body === 'bye') end(tx.conversation);
    });
    await conversation.send('hello');
    await conversation.send('bye');
    await store.settle();
    expect(idsWritten(desk)).toEqual(['re: hello', 're: bye', ...told]);
    expect(idsWritten(store)).toEqual([own]);
  });

  test('a message that is replayed into a reopened conversation names the other side again', async () => {
    const { desk, store, conversation } = twoSides(({ body }, tx) => tx.conversation.reply(`re: ${body}`));
    await conversation.send('hello');
    await store.settle();
    await store.operator.endConversation('c', { cleanup: true });
    const late = await conversation.send('late');
    await store.settle();
    await store.operator.reopenConversation('c');
    await store.operator.replay(late);
    await store.settle();
    expect(idsWritten(desk)).toEqual(['re: hello', 're: late']);
    expect((await store.operator.showConversation('c')).peer).toBe('Desk');
  });

  test('the client ends a conversation after what it sent before', async () => {
    const { store, conversation } = twoSides(failing((_, tx) => tx.attempt === 1));
    await conversation.send('hello');
    await conversation.end();
    await store.settle();
    expect(idsWritten(store)).toEqual(['hello', 'c ended by other-side']);
    expect(store.eventsOf('Conversation Ended')).toMatchObject([{ conversation: 'c' }]);
  });

  test('the side that began a conversation ends it before any reply, and the other is told', async () => {
    const { desk, store } = twoSides(({ body }, tx) =>
      body === 'begin' ? tx.send('hello', { to: 'Desk', expectReplies: true }) : tx.conversation.end(),
    );
    await store.client.sendAll(['begin', 'cancel'].map((message) => ({ message, conversation: 'c' })));
    await store.settle();
    expect(idsWritten(desk)).toEqual(['hello', 'c ended by other-side']);
  });

  test('an exception class ends its conversation, and the hook runs at once', async () => {
    const app = fifo(undefined, {
      player: { onMessage: () => Promise.reject(new NonRetryableError('no')), onConversationEnded: noteEnd },
      exceptionClass: { onMessage: (_, tx) => tx.conversation.end() },
    });
    const [, a2] = await sendAll(app, 'A1', 'A2');
    await app.advance(1000);
    expect([idsWritten(app), app.statusOf(a2)]).toEqual([['A ended by this-side'], 'discarded']);
  });

  test('replies reach only an application that the stack connected', async () => {
    const { store } = twoSides((_, tx) => tx.conversation.reply('hello'));
    await store.send('hello', { conversation: 'c', from: 'constructor' });
    await store.advance(1000);
    expect(store.attempts).toMatchObject([{ error: { message: expect.stringContaining('is connected') } }]);
  });

  test('waiting and later messages are discarded and announced, and can be replayed once it is reopened', async () => {
    let broken = true;
    const app = fifo(
      failing(() => broken),
      { retry: ONE_ATTEMPT },
    );
    const ids = await sendAll(app, 'A1', 'A2');
    await app.settle();
    await app.operator.endConversation('A');
    ids.push(...(await sendAll(app, 'A3')));
    await app.settle();
    expect(app.eventsOf('Message Discarded').map(({ messageId }) => messageId)).toEqual(ids);
    await expect(app.operator.replay(ids[0])).rejects.toThrow('Reopen');

    broken = false;
    await app.operator.reopenConversation('A');
    for (const id of ids) await app.operator.replay(id);
    await app.settle();
    expect(idsWritten(app)).toEqual(['A1', 'A2', 'A3']);
  });

  test('a long backlog is discarded by the player, and the handle is free again after the retention period', async () => {
    const app = fifo(
      failing(({ body }) => body === 'A0'),
      { retry: ONE_ATTEMPT, retentionMs: 60 * MINUTE },
    );
    const ids = await sendAll(app, ...Array.from({ length: 250 }, (_, index) => `A${index}`));
    await app.settle();
    await app.operator.endConversation('A');
    await app.advance(59 * MINUTE);
    expect(app.eventsOf('Message Discarded')).toHaveLength(250);
    expect(await app.operator.show(ids[249])).toMatchObject({ status: 'discarded', body: 'A249' });

    await app.advance(3 * MINUTE);
    await sendAll(app, 'Anew');
    await app.settle();
    expect(idsWritten(app)).toEqual(['Anew']);
    expect(await app.operator.show(ids[249])).not.toHaveProperty('body');
  });

  test('a conversation is ended while its handler is running', async () => {
    const app = fifo(async ({ body }, tx) => {
      tx.conversation.state = body;
      tx.write(put(body));
      if (body === 'A2') await app.operator.endConversation('A');
    });
    const [, a2] = await sendAll(app, 'A1', 'A2');
    await app.settle();
    expect([idsWritten(app), app.statusOf(a2)]).toEqual([['A1'], 'discarded']);
    expect(await app.operator.showConversation('A')).toMatchObject({ status: 'ended', state: undefined });
  });
});

describe("Service Broker's rule", () => {
  const poisoned = async () => {
    const app = fifo(
      failing(({ body }) => body === 'A1'),
      { poisonMessages: 'disable-queue' },
    );
    const [id] = await sendAll(app, 'A1', 'A2');
    await app.settle();
    return { app, id };
  };

  test('the fifth rollback turns the queue off, and sends wait until it is turned on', async () => {
    const { app, id } = await poisoned();
    expect(app.eventsOf('Queue Disabled')).toMatchObject([{ messageId: id, conversation: 'A', attempt: 5 }]);
    expect(app.ports.mappings.polls('input')).toBe(false);

    await sendAll(app, 'B1');
    await app.advance(24 * 60 * MINUTE);
    expect(app.attempts).toHaveLength(5);

    await app.operator.endConversation('A', { error: { code: 127, description: 'Unable to process message.' } });
    await app.operator.enableQueue();
    await app.settle();
    expect(idsWritten(app)).toEqual(['B1']);
    expect(app.eventsOf('Queue Enabled')).toHaveLength(1);
  });

  test('a late event does not turn on a queue that has since been turned off by hand', async () => {
    const { app, id } = await poisoned();
    await app.operator.endConversation('A');
    expect(await app.operator.enableQueue({ ifOffFor: id })).toBe(true);
    await app.operator.disableQueue();
    expect(await app.operator.enableQueue({ ifOffFor: id })).toBe(false);
    expect((await app.operator.status()).on).toBe(false);
  });

  test('a person who turns off a queue that is already off keeps recovery code from turning it on', async () => {
    const { app, id } = await poisoned();
    expect(await app.operator.disableQueue({ reason: 'A bad deploy.' })).toBe(true);
    expect(await app.operator.enableQueue({ ifOffFor: id })).toBe(false);
    expect(await app.operator.disableQueue()).toBe(false);
    expect(await app.operator.status()).toMatchObject({ on: false, changed: { reason: 'A bad deploy.' } });
  });

  test('what the player got while the queue was off plays soon after it is on again', async () => {
    const app = testApplication({ player: { onMessage: failing(() => false) } });
    app.ports.mappings.changeMs = 2000;
    await app.operator.disableQueue();
    await app.send('healthy');
    await app.advance(5000);
    await app.operator.enableQueue();
    await app.advance(15_000);
    expect(idsWritten(app)).toEqual(['healthy']);
  });

  test('turning the queue on resets the count', async () => {
    const { app } = await poisoned();
    await app.operator.enableQueue();
    await app.settle();
    expect(app.eventsOf('Queue Disabled').map(({ attempt }) => attempt)).toEqual([5, 10]);
  });

  test('the player obeys the switch while its mappings are still stopping', async () => {
    const app = testApplication({ player: { onMessage: failing(() => false) } });
    app.ports.mappings.changeMs = 20 * MINUTE;
    await app.operator.disableQueue();
    await app.send('waits');
    await app.advance(15 * MINUTE);
    expect([app.attempts, app.ports.queues.messages('input')[0].receiveCount > 1]).toEqual([[], true]);
  });

  test('the supervisor starts only the mappings that it stopped', async () => {
    const app = testApplication({ player: { onMessage() {} } });
    await app.ports.mappings.setEnabled('4', false);
    await app.operator.disableQueue();
    await app.settle();
    await app.operator.enableQueue();
    await app.settle();
    expect(['input', 3, 4].map((rung) => app.ports.mappings.polls(rung))).toEqual([true, true, false]);
  });
});
