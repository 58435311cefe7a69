import { defineComponent, NonRetryableError, recorder } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { storedRow } from '../../shared/aws/rows.ts';

export const OUTAGE = [1, 2, 3, 4, 5].map((number) => `outage-${number}`);
export const LARGE_BODY = 'large'.padEnd(33_000, '.');
export const OUT = { url: 'https://sqs.invalid/000000000000/Out.fifo' };
export const SOLD = { EventBusName: 'Sales', Source: 'fixture', DetailType: 'Sold', Detail: '{}' };

/** An application whose handlers fail by their message's name until `healthy` is set. */
export function application({ healthy }) {
  const play = async (name, tx) => {
    if (name === 'steps') {
      const charge = await tx.once('charge', () => (healthy ? 'second charge' : 'first charge'));
      await tx.once('ship', () => healthy || Promise.reject(new Error('No answer.')));
      tx.write({ Put: { TableName: 'Ledger', Item: { name: charge } } });
      return;
    }
    if (!healthy && /^(dead|compensated)/.test(name)) throw new NonRetryableError('Rejected.');
    if (!healthy && /^(waiting|large)/.test(name)) throw new Error('Failed.', { cause: 'the weather' });
    if (!healthy && name.startsWith('outage')) throw new Error('Down.', { cause: new Error('No route.') });
    tx.conversation.state = [...(tx.conversation.state ?? []), name.slice(0, 20)];
    if (name === 'sender') tx.send('from the outbox', { to: OUT.url });
    if (name === 'publisher') tx.publish(SOLD);
    if (name === 'sets a timer') tx.send('timer', { delay: 3600 });
    tx.write({ Put: { TableName: 'Ledger', Item: { name, attributes: tx.message.attributes, sender: tx.sender } } });
  };
  const notes = defineComponent({
    name: 'Notes',
    properties: { suffix: '' },
    methods: {
      add({ name }, tx) {
        return play(name + this.suffix, tx);
      },
    },
  });
  const mail = defineComponent({ name: 'Mail', methods: { post: ({ name }, tx) => play(name, tx) } });
  const onMessage = ({ body }) => {
    if (body !== 'compensated') throw new Error('Not this one.');
  };
  return testApplication({
    applicationName: 'Fixture',
    fifo: true,
    retry: { inputAttempts: 1 },
    circuitBreaker: { failures: 5 },
    player: { components: [notes, mail], onMessage: ({ body }, tx) => play(body, tx) },
    exceptionClass: { onMessage },
  });
}

/** Stops an application in mid-flight, with something of every kind in its table, bucket, queues and bus. */
export async function snapshot() {
  const app = application({ healthy: false });
  const { store, blobs, queues, publisher, clock } = app.ports;
  const send = (name, conversation, body = name) => app.send(body, { id: name, conversation, attributes: { n: 7 } });

  for (const name of ['committed', 'compensated', 'dead', 'dead-discarded', 'steps']) await send(name, name);
  await send('sets a timer', 'timed');
  await send('waiting', 'held');
  await send('parked', 'held');
  await send('large', 'large', LARGE_BODY);
  await app.sendRaw('with no id', { group: 'plain' });
  await app.advance(1000);
  await app.operator.edit('dead', { body: 'dead and edited' });
  await app.operator.endConversation('dead-discarded', { error: { code: 127, description: 'Unable.' } });
  for (const verb of ['disableQueue', 'enableQueue']) {
    await app.operator[verb]();
    await app.advance(1000);
  }

  // The breaker opens Mail's circuit, and the next message is paused. Another circuit is opened and closed by hand.
  const post = (name) => {
    const message = recorder('Mail');
    message.post({ name });
    return app.send(message, { id: name, conversation: name });
  };
  for (const name of OUTAGE) await post(name);
  await app.advance(1000);
  await post('paused');
  for (const verb of ['openCircuit', 'closeCircuit']) {
    await app.operator.command({ verb, name: 'Notes' });
    await app.advance(1000);
  }

  // SQS and EventBridge fail just as these commit, so a message and a publication stay in their outboxes.
  for (const name of ['sender', 'publisher']) await send(name, name);
  const working = [queues.send, publisher.publish];
  queues.send = publisher.publish = () => Promise.reject(new Error('It is down.'));
  await app.advance(10_000);
  [queues.send, publisher.publish] = working;

  const calls = recorder('Notes');
  calls.suffix = ' calls';
  calls.add({ name: 'recorded' });
  const talk = app.client.conversation('queued', { from: 'Elsewhere' });
  await talk.send(calls, { id: 'recorded' });
  await talk.end();

  const largeKeys = store.items().flatMap(({ payload }) => (payload?.large ? payload.key : []));
  return {
    now: clock.now(),
    items: store.rows().map(storedRow),
    payloads: Object.fromEntries(await Promise.all(largeKeys.map(async (key) => [key, await blobs.get(key)]))),
    messages: ['input', 0, 'dead'].flatMap((queue) =>
      queues.messages(queue).map(({ payload, group }) => ({ queue, group, payload })),
    ),
    events: app.events,
  };
}
