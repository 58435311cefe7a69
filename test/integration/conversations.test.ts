import { GetEventSourceMappingCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { expect, test } from 'vitest';
import { probe, queues } from './probe.ts';

const ordered = probe('Ordered');
const { queues: urls, mappings } = await ordered.deployment();

const conversation = (handle) => ordered.operator.showConversation(handle).catch(() => ({}));
const notesOf = async (handle) => (await conversation(handle)).state;

/** A plain SendMessage, as from a producer in any language. */
async function sendPlain(group, ...scripts) {
  for (const script of scripts) {
    const sendEntry = {
      payload: { body: JSON.stringify(script), attributes: {} },
      fifo: { group, deduplicationId: script.note },
    };
    expect(await queues.send({ url: urls.input }, [sendEntry])).toEqual([{ status: 'sent' }]);
  }
}

test('A1 fails twice: A2 and A3 wait for it, and B1 does not', async () => {
  await sendPlain('A', { note: 'A1', failures: 2 }, { note: 'A2' }, { note: 'A3' });
  await sendPlain('B', { note: 'B1' });
  await expect.poll(() => notesOf('B')).toEqual(['B1']);
  await expect.poll(() => notesOf('A')).toEqual(['A1', 'A2', 'A3']);
  expect(await conversation('A')).toMatchObject({ status: 'open' });
});

test('a dead message holds its conversation alone, and discarding it releases the rest in order', async () => {
  const notes = Array.from({ length: 60 }, (_, index) => `C${index}`);
  const dead = await ordered.send({ reject: true }, { conversation: 'C' });
  await ordered.client.sendAll(notes.map((note) => ({ message: JSON.stringify({ note }), conversation: 'C' })));
  await sendPlain('D', { note: 'D1' });
  await expect.poll(() => notesOf('D')).toEqual(['D1']);
  await expect.poll(async () => (await conversation('C')).length, { interval: 500 }).toBe(61);

  await ordered.operator.discard(dead, { reason: 'Obsolete.' });
  await expect.poll(() => notesOf('C'), { interval: 500 }).toEqual(notes);
});

test('an ended conversation loses its state, and discards what comes later', async () => {
  const talk = ordered.client.conversation('E');
  await talk.send(JSON.stringify({ note: 'E1' }));
  await talk.end({ code: 127, description: 'Unable to process message.' });
  const late = await talk.send(JSON.stringify({ note: 'E2' }));
  await expect.poll(() => ordered.statusOf(late)).toBe('discarded');
  expect(await conversation('E')).toMatchObject({ status: 'ended', state: undefined, ended: { error: { code: 127 } } });
});

test('the supervisor stops the mappings while the queue is off, and sends wait', async () => {
  const lambda = new LambdaClient();
  const states = () =>
    Promise.all(mappings.map(async (UUID) => (await lambda.send(new GetEventSourceMappingCommand({ UUID }))).State));

  await ordered.operator.disableQueue();
  await expect.poll(states).toEqual(['Disabled', 'Disabled']);
  await sendPlain('F', { note: 'F1' });
  expect(await notesOf('F')).toBeUndefined();

  await ordered.operator.enableQueue();
  await expect.poll(() => notesOf('F')).toEqual(['F1']);
  await expect.poll(states).toEqual(['Enabled', 'Enabled']);
});
