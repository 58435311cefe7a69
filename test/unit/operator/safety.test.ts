import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test, vi } from 'vitest';
import { discard, replay } from '../../../cli/verbs/commands.ts';
import { end } from '../../../cli/verbs/conversation.ts';
import { importQueue } from '../../../cli/verbs/import.ts';
import { send } from '../../../cli/verbs/send.ts';
import { sqsQueues } from '../../../shared/aws/queues.ts';
import { digestOf } from '../../../shared/core/message/message.ts';
import { Engine } from '../../../shared/engine/engine.ts';
import { UnitOfWork } from '../../../shared/engine/unit-of-work.ts';
import { operatorOver } from '../../../shared/operator/operator.ts';
import { stubAws } from '../../support/stub-aws.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { idsWritten, MINUTE, ONE_ATTEMPT, put } from '../support.ts';
import { driven, exported, terminalOf } from './support.ts';

/** Each of `ids` has been sent, and has failed or is parked. A body commits if it starts with "good", or after `mend`. */
async function incident(ids, options = {}) {
  let broken = true;
  const onMessage = ({ body }, tx) => {
    if (broken && !body.startsWith('good')) throw new Error('Card 4111 was declined');
    tx.write(put(body));
  };
  const app = testApplication({ retry: ONE_ATTEMPT, batchSize: 100, player: { onMessage }, ...options });
  await app.client.sendAll(ids.map((id) => ({ id, message: id, conversation: options.fifo ? 'c' : undefined })));
  await app.advance(5000);
  const mend = () => {
    broken = false;
  };
  return Object.assign(app, { mend });
}

const SLOW = { retry: { queues: [0], inputAttempts: 1, attemptsPerQueue: 3 } };

const annDiscards = (app, id) =>
  driven(app, operatorOver(async () => app.ports, 'ann').discard(id, { reason: 'refunded by hand' }));
const BY_ANN = 'ann discarded it ("refunded by hand")';

async function rewrite(app, id, fields) {
  const view = new UnitOfWork(new Engine(app.ports));
  await driven(
    app,
    view.loadState({ id }).then(() => view.change({ id }, ({ message }) => ({ message: { ...message, ...fields } }))),
  );
}

describe('send', () => {
  test('corrects every parked message before it releases any', async () => {
    const ids = Array.from({ length: 30 }, (_, index) => `m${index}`);
    const app = await incident(ids, { fifo: true });
    const drafts = await exported(app, { filter: { status: ['dead', 'parked'] } });
    app.mend();
    const fixed = drafts.map((draft) => ({ ...draft, body: `good ${draft.body}` }));
    const sending = operatorOver(async () => app.ports, 'test').send(fixed, { rate: 1 });
    await app.advance(2 * MINUTE);
    expect(await sending).toMatchObject({ done: 30, edited: 1, editedInPlace: 29 });
    expect(idsWritten(app)).toEqual(ids.map((id) => `good ${id}`));
    expect(await app.operator.send(fixed)).toMatchObject({ skipped: 30, failed: 0 });
  });

  test('edits a waiting message, and refuses another message under its id', async () => {
    const app = await incident(['a'], SLOW);
    const [draft] = await exported(app, 'a');
    expect(await app.operator.send([{ id: 'a', body: 'a' }])).toMatchObject({ skipped: 1 });
    for (const other of [{ body: 'other' }, { body: 'a', attributes: { tenant: 'other' } }]) {
      const { problems } = await app.operator.send([{ id: 'a', ...other }]);
      expect(problems).toMatchObject([{ code: 'refused', message: expect.stringContaining('waiting message') }]);
    }
    expect(await app.operator.send([{ ...draft, body: 'good' }])).toMatchObject({ editedInPlace: 1 });
    await app.settle();
    expect(idsWritten(app)).toEqual(['good']);
  });

  test('refuses another body under a committed id, and a correction that comes too late', async () => {
    const app = await incident(['good', 'late']);
    await rewrite(app, 'good', { fingerprint: digestOf('good') });
    expect(await app.operator.send([{ id: 'good', body: 'good' }])).toMatchObject({ skipped: 1 });
    expect(await app.operator.send([{ id: 'good', body: 'other' }])).toMatchObject({ failed: 1 });
    await rewrite(app, 'good', { fingerprint: undefined });
    expect(await app.operator.send([{ id: 'good', body: 'other' }])).toMatchObject({ skipped: 1 });

    const [draft] = await exported(app, 'late');
    app.mend();
    await app.operator.replay('late');
    await app.settle();
    expect(await app.operator.send([{ ...draft, body: 'corrected' }])).toMatchObject({ failed: 1 });
  });

  test('undoes no discard or edit that came after the export', async () => {
    const app = await incident(['a', 'b']);
    const [a, b] = await exported(app, { ids: ['a', 'b'] });
    await annDiscards(app, a.id);
    await app.operator.edit(b.id, { attributes: { tenant: 'theirs' } });
    expect(await app.operator.send([a, { ...b, body: 'good' }])).toMatchObject({
      done: 0,
      changed: [
        { id: a.id, message: expect.stringContaining(BY_ANN) },
        { id: b.id, message: expect.stringContaining('edited it') },
      ],
    });
  });

  test('of an exported file keeps attributes that are named like the properties of every object', async () => {
    const names = ['constructor', 'prototype', '__proto__'];
    const [source, target] = [await incident([]), await incident([])];
    await source.send('a', { id: 'a', attributes: Object.fromEntries(names.map((name) => [name, 'x'])) });
    await source.settle();
    const path = join(temporaryFolder(), 'messages');
    writeFileSync(path, JSON.stringify((await exported(source, 'a'))[0]));
    expect(await send(terminalOf(target), 'App', path, {})).toBe('ok');
    await target.settle();
    expect(Object.keys((await target.operator.show('a')).attributes)).toEqual(expect.arrayContaining(names));
  });
});

test.each(['constructor', 'prototype', '__proto__'])('an attribute named %s is sent by the SDK', async (name) => {
  const { config, requests } = await stubAws({});
  const payload = { body: 'a', attributes: { [name]: { dataType: 'String', stringValue: 'x' } } };
  await sqsQueues({}, config).send({ url: `${config.endpoint}/0/queue` }, [{ payload }]);
  const sent = Object.entries(requests[0].input.Entries[0].MessageAttributes);
  expect(sent).toEqual([[name, { DataType: 'String', StringValue: 'x' }]]);
});

describe('import', () => {
  async function withOldQueue(count) {
    const app = await incident([]);
    const source = { url: 'https://sqs.invalid/0/old' };
    app.ports.queues.add(source);
    for (let n = 0; n < count; n++)
      await app.ports.queues.send(source, [{ payload: { body: `m${n}`, attributes: {} } }]);
    return { app, source, fromQueue: source.url };
  }

  test('goes on after empty receives', async () => {
    const { app, fromQueue } = await withOldQueue(5);
    const receive = vi.spyOn(app.ports.queues, 'receive');
    for (let n = 0; n < 5; n++) receive.mockResolvedValueOnce([]);
    expect(await app.operator.import({ fromQueue })).toMatchObject({ done: 5, left: 0 });
  });

  describe("a copy from another application's dead queue, which has no steps,", () => {
    async function withCopy() {
      const [copy] = (await incident(['paid'])).deadQueue;
      return { ...(await withOldQueue(0)), payload: { body: copy.body, attributes: copy.attributes } };
    }
    const refusal = { done: 0, problems: [{ code: 'refused', message: expect.stringContaining('Export it') }] };

    test('stays in the source', async () => {
      const { app, source, fromQueue, payload } = await withCopy();
      await app.ports.queues.send(source, [{ payload }]);
      expect(await app.operator.import({ fromQueue })).toMatchObject({ ...refusal, left: 1 });
      expect(await app.operator.status()).toMatchObject({ dead: 0 });
    });

    test('stays there too when a different message has committed here under its id', async () => {
      const { app, source, fromQueue, payload } = await withCopy();
      await app.client.send('good', { id: 'paid' });
      await app.settle();
      await app.ports.queues.send(source, [{ payload }]);
      expect(await app.operator.import({ fromQueue })).toMatchObject({ ...refusal, left: 1 });
    });

    test('is sent from a file of received messages only as a new message', async () => {
      const { app, payload } = await withCopy();
      const drafts = [{ ...payload, received: { messageId: 'from-sqs' } }];
      expect(await app.operator.send(drafts)).toMatchObject(refusal);
      expect(await app.operator.send(drafts, { newIds: true })).toMatchObject({ sent: 1 });
    });
  });

  test('fails, and says how many are left, when somebody else is hiding some', async () => {
    const { app, source, fromQueue } = await withOldQueue(12);
    await driven(app, app.ports.queues.receive(source, 60 * MINUTE));
    const session = terminalOf(app);
    expect(await importQueue(session, 'App', { fromQueue })).toBe('failed');
    expect(session.text()).toMatch(/Imported 2 messages.*still has about 10 messages/);
  });
});

describe('a command applies only to what its caller saw', () => {
  test.each([
    ['replay --all', (session) => replay(session, 'App', [], { all: true })],
    ['erase of one id', (session) => discard(session, 'App', ['a'], { reason: 'x', erase: true })],
    ['erase of ids', (session) => discard(session, 'App', ['a', 'b'], { reason: 'x', erase: true })],
  ])('%s skips what was discarded during the question', async (_, verb) => {
    const app = await incident(['a', 'b']);
    const session = terminalOf(app, () => annDiscards(app, 'a'));
    expect(await verb(session)).toBe('refused');
    expect(session.text()).toContain(BY_ANN);
    expect(await app.operator.show('a')).toMatchObject({ status: 'discarded', body: 'a' });
  });

  test('another failed attempt is no change, but an edit is', async () => {
    const app = await incident(['a', 'b'], SLOW);
    const { entries } = await app.operator.list();
    await app.advance(MINUTE + 5000);
    expect((await app.operator.show('a')).attempts).toBe(2);
    await app.operator.edit('b', { body: 'theirs' });
    expect(await app.operator.discard({ ids: entries }, { reason: 'x' })).toMatchObject({
      done: 1,
      changed: [{ id: 'b' }],
    });
  });

  test('of very many, by the time of the preview', async () => {
    const app = await incident(
      Array.from({ length: 1002 }, (_, n) => `m${n}`),
      SLOW,
    );
    const { selection } = await app.operator.preview({ filter: { status: 'waiting' } });
    expect(selection.seen).toBeUndefined();
    await app.advance(1);
    await app.operator.edit('m7', { body: 'theirs' });
    expect(await app.operator.discard(selection, { reason: 'x', dryRun: true })).toMatchObject({
      done: 1001,
      changed: [{ id: 'm7' }],
    });
  });

  test('a conversation that has moved on during the question is not ended', async () => {
    const app = await incident(['a', 'b'], { fifo: true });
    await expect(
      end(
        terminalOf(app, () => annDiscards(app, 'a')),
        'App',
        'c',
        {},
      ),
    ).rejects.toThrow('Since you saw');
    expect(await end(terminalOf(app), 'App', 'c', {})).toBe('ok');
  });

  test('a queue that has been turned off again stays off', async () => {
    const app = await incident([]);
    await app.operator.disableQueue();
    const offSince = (await app.operator.status()).changed.at;
    await app.operator.enableQueue();
    await app.advance(1);
    await app.operator.disableQueue({ reason: 'migrating' });
    await expect(app.operator.enableQueue({ offSince })).rejects.toThrow('migrating');
  });
});

test.each([
  ['dead', async () => {}],
  ['discarded', (app) => annDiscards(app, 'a')],
  [
    'committed',
    async (app) => {
      app.mend();
      await app.operator.replay('a');
      await app.settle();
    },
  ],
])('erasing a %s message leaves no error text, and is in its history', async (_, prepare) => {
  const app = await incident(['a']);
  await prepare(app);
  expect(JSON.stringify(await app.operator.show('a'))).toContain('4111');
  const erase = () => app.operator.discard('a', { reason: 'privacy', erase: true });
  expect([(await erase()).done, (await erase()).done]).toEqual([1, 0]);
  const shown = await app.operator.show('a');
  expect(JSON.stringify([shown, await app.operator.list({ status: ['dead', 'discarded'] })])).not.toContain('4111');
  expect(shown.history.at(-1)).toMatchObject({ type: 'erased', by: expect.any(String), reason: 'privacy' });
});

test.each(['id-conflict', 'out-of-order'])('a bulk replay takes the kind %s only when asked', async (kind) => {
  const app = await incident(['a', 'b', 'c']);
  for (const id of ['a', 'b']) await rewrite(app, id, { deathKind: kind });
  const { selection } = await app.operator.preview({ all: true });
  expect(await app.operator.move(selection, { to: 'input', dryRun: true })).toMatchObject({ done: 1, leftOut: 2 });
  expect(await app.operator.discard({ all: true }, { reason: 'x', dryRun: true })).toMatchObject({ done: 3 });

  const session = terminalOf(app);
  await replay(session, 'App', [], { all: true });
  expect(session.questions()).toMatch(/replay 1 message .*Left out 2 messages/s);
  expect(session.text()).toMatch(/Replayed 1 message.*Left out 2/s);
  expect(await app.operator.replay({ ids: ['a'] })).toMatchObject({ done: 1 });
  expect(await app.operator.replay({ filter: { kind } })).toMatchObject({ done: 1, leftOut: 0 });
});
