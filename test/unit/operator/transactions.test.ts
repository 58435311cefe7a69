import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { NonRetryableError } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test } from 'vitest';
import { replay } from '../../../cli/verbs/commands.ts';
import { edit } from '../../../cli/verbs/edit.ts';
import { list } from '../../../cli/verbs/list.ts';
import { send } from '../../../cli/verbs/send.ts';
import { show } from '../../../cli/verbs/show.ts';
import { status } from '../../../cli/verbs/status.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';
import { exported, terminalOf } from './support.ts';

const HOUR = 3_600_000;

async function sendFile(app, messages, options = {}) {
  const path = join(temporaryFolder(), 'export.jsonl');
  writeFileSync(path, messages.map((message) => JSON.stringify(message)).join('\n'));
  const terminal = terminalOf(app);
  await send(terminal, 'App', path, options);
  return terminal.text();
}

/** It charges each order once, and then fails in its second step while `broken`. */
function shop({ fifo = false, broken = true } = {}) {
  const world = { broken, charges: [], shipped: [] };
  const onMessage = async ({ id, body }, tx) => {
    const charge = body === 'free' ? 'none' : await tx.once('charge', () => `ch_${world.charges.push(id)}`);
    if (body === 'free') return world.shipped.push([id, charge]);
    return tx.once('ship', () => {
      if (world.broken) throw new NonRetryableError('No such address');
      world.shipped.push([id, charge]);
    });
  };
  return { world, app: testApplication({ fifo, player: { onMessage } }) };
}

async function withDeadOrder(fifo = false) {
  const { app, world } = shop({ fifo });
  await app.client.send('order', { id: 'a', conversation: fifo ? 'c' : undefined });
  await app.advance(5000);
  world.broken = false;
  return { app, world, terminal: terminalOf(app) };
}

describe("a message's steps", () => {
  test('are shown, and a replay keeps the finished ones and says so', async () => {
    const { app, world, terminal } = await withDeadOrder();
    await show(terminal, 'App', 'a');
    expect(terminal.text()).toContain('charge: done, with "ch_1"');

    await replay(terminal, 'App', ['a'], {});
    await app.advance(5000);
    expect(terminal.text()).toContain('Kept, and not run again: "charge".');
    expect(world).toMatchObject({ charges: ['a'], shipped: [['a', 'ch_1']] });
  });

  test('are kept by an edit, which says so', async () => {
    const { app } = await withDeadOrder();
    const { message } = await app.operator.command({ verb: 'edit', id: 'a', body: 'mended' });
    expect(message).toContain('Kept, and not run again: "charge".');
  });

  test('run again once forgotten, with no other change', async () => {
    const { app, world, terminal } = await withDeadOrder();
    await edit(terminal, 'App', 'a', { forget: ['charge'] });
    expect(terminal.text()).toContain('Forgotten, so run again: "charge".');
    expect(await app.operator.show('a')).toMatchObject({ status: 'dead', body: 'order', original: undefined });

    await app.operator.replay('a');
    await app.advance(5000);
    expect(world.shipped).toEqual([['a', 'ch_2']]);
  });

  test('cannot be forgotten by a wrong name, and nothing else is changed then', async () => {
    const { app } = await withDeadOrder();
    await expect(app.operator.edit('a', { body: 'new', forget: ['chrage'] })).rejects.toThrow(
      /no step "chrage"\. It has "charge"/,
    );
    expect((await app.operator.show('a')).body).toBe('order');
  });

  test('are removed by an erase', async () => {
    const { app } = await withDeadOrder();
    expect(JSON.stringify(app.ports.store.items())).toContain('ch_1');
    await app.operator.discard('a', { reason: 'asked to', erase: true });
    expect(JSON.stringify(app.ports.store.items())).not.toContain('ch_1');
  });

  test('refuse an edit or a replay while one is running, so that it runs once', async () => {
    let runs = 0;
    const charge = () => app.sleep(3000).then(() => ++runs);
    const app = testApplication({ player: { onMessage: (_, tx) => tx.once('charge', charge) } });
    await app.client.send('order', { id: 'a' });
    await app.advance(1500);
    await expect(app.operator.replay('a')).rejects.toThrow('"charge" may be running now');
    await expect(app.operator.edit('a', { body: 'new' })).rejects.toThrow('may be running now');
    await expect(app.operator.edit('a', { forget: ['charge'] })).rejects.toThrow('may be running now');
    await app.advance(HOUR);
    expect([runs, app.statusOf('a')]).toEqual([1, 'committed']);
  });

  test.each([false, true])('go with an export to another application (fifo: %s)', async (fifo) => {
    const messages = await exported((await withDeadOrder(fifo)).app, 'a');
    const { app, world } = shop({ fifo, broken: false });
    await sendFile(app, messages, { dryRun: true });
    expect(app.statusOf('a')).toBeUndefined();

    expect(await sendFile(app, messages)).toContain('Kept, and not run again: "charge".');
    await app.advance(5000);
    expect(await sendFile(app, messages)).toContain('Skipped 1 message');
    await app.advance(5000);
    expect(world).toMatchObject({ charges: [], shipped: [['a', 'ch_1']] });
  });

  test('do not let a sent message overtake its conversation', async () => {
    const [order] = await exported((await withDeadOrder(true)).app, 'a');
    const { app, world } = shop({ fifo: true, broken: false });
    const free = (id) => ({ id, body: 'free', conversation: 'c' });
    await app.operator.send([free('before'), order, free('after')]);
    await app.advance(60_000);
    expect(world.shipped.map(([id]) => id)).toEqual(['before', 'a', 'after']);
  });

  test('are left behind by new ids', async () => {
    const { app, world } = await withDeadOrder();
    await sendFile(app, await exported(app, 'a'), { newIds: true });
    await app.advance(5000);
    expect(world.charges).toHaveLength(2);
  });

  test.each([
    [{ steps: [{ name: 'a', done: true, result: '{' }] }, 'must be the text of a JSON value'],
    [{ steps: [{ name: 'a' }, { name: 'a' }] }, 'two steps named "a"'],
    [{ steps: [{ name: 'a', finished: true }] }, 'a step has a name'],
    [{ dueAt: 9e15 }, 'at most 365 days away'],
  ])('are checked in a file: %j', async (fields, error) => {
    await expect(sendFile(shop().app, [{ body: 'x', ...fields }])).rejects.toThrow(error);
  });
});

describe.each([false, true])('a scheduled message (fifo: %s)', (fifo) => {
  async function withTimer() {
    const { app, world } = shop({ fifo });
    await app.client.send('free', { id: 't', delay: 7200, conversation: fifo ? 'c' : undefined });
    await app.advance(5000);
    return { app, world, terminal: terminalOf(app) };
  }

  test('is counted and listed with its time, and fails no check', async () => {
    const { app, terminal } = await withTimer();
    expect(await status(terminal, 'App', { check: true })).toBe('ok');
    expect(terminal.text()).toMatch(/Scheduled +1/);
    expect(await app.operator.status()).toMatchObject({ held: 0, oldestWaitMs: undefined });
    expect((await app.operator.list()).entries).toEqual([]);

    const due = new Date((await app.operator.show('t')).dueAt).toISOString().slice(0, 19);
    await list(terminal, 'App', { status: 'scheduled' });
    expect(terminal.text()).toMatch(new RegExp(`t +scheduled .*${due}`));
  });

  test('is sent now by a replay, and not again at its time', async () => {
    const { app, world, terminal } = await withTimer();
    await replay(terminal, 'App', [], { status: 'scheduled' });
    await app.advance(5000);
    expect(app.statusOf('t')).toBe('committed');
    await app.advance(3 * HOUR);
    expect(world.shipped).toHaveLength(1);
  });

  test('never plays once discarded', async () => {
    const { app, world } = await withTimer();
    await app.operator.discard('t', { reason: 'paid' });
    await app.advance(3 * HOUR);
    expect([world.shipped, (await app.operator.status()).scheduled]).toEqual([[], 0]);
  });

  test('keeps its time through an edit, and an export to another application', async () => {
    const first = await withTimer();
    await first.app.operator.edit('t', { attributes: { note: 'edited' } });
    const second = shop({ fifo });
    await sendFile(second.app, await exported(first.app, 't'));
    for (const { app } of [first, second]) {
      await app.advance(HOUR);
      expect(app.statusOf('t')).toBe('scheduled');
      await app.advance(2 * HOUR);
      expect(app.statusOf('t')).toBe('committed');
    }
  });
});

test('status stops counting scheduled messages at a thousand', async () => {
  const { app } = shop();
  const dueAt = app.ports.clock.now() + HOUR;
  await app.operator.send(Array.from({ length: 1001 }, () => ({ body: 'free', dueAt })));
  expect(await app.operator.status()).toMatchObject({ scheduled: 1000, moreScheduled: true, healthy: true });
});

describe.each([
  ['bus', 'shop', { EventBusName: 'shop', Source: 'shop', DetailType: 'Paid', Detail: '{"currency":"EURO"}' }],
  [
    'topic',
    'arn:aws:sns:us-east-1:000000000000:shop',
    { TopicArn: 'arn:aws:sns:us-east-1:000000000000:shop', Message: 'EURO' },
  ],
])('a publication that a %s has refused', (type, to, entry) => {
  async function withRefused() {
    const app = testApplication({ player: { onMessage: (_, tx) => tx.publish(entry) } });
    app.refusePublishing(to);
    await app.client.send('order', { id: 'a' });
    await app.advance(5000);
    app.ports.publisher.refusing.clear();
    const [message] = await exported(app, { all: true });
    return { app, message };
  }

  test('shows where it goes, and is published by a corrected export', async () => {
    const { app, message } = await withRefused();
    const terminal = terminalOf(app);
    await show(terminal, 'App', message.id);
    expect(terminal.text()).toContain(`${type} ${to}`);

    await sendFile(app, [{ ...message, body: message.body.replace('EURO', 'USD') }]);
    await app.advance(5000);
    expect(app.published).toEqual([JSON.parse(message.body.replace('EURO', 'USD'))]);
  });

  test('refuses an edit that could not be published as the same one', async () => {
    const { app, message } = await withRefused();
    const change = (edit) => app.operator.edit(message.id, edit);
    await expect(change({ body: 'text' })).rejects.toThrow('as a JSON object');
    await expect(change({ body: '{}' })).rejects.toThrow('needs a Source');
    await expect(change({ body: message.body.replace('shop', 'other') })).rejects.toThrow('must still go to');
    await expect(change({ body: JSON.stringify(entry) })).rejects.toThrow('must keep its id');
    await expect(change({ attributes: { a: 'b' } })).rejects.toThrow('no attributes');
  });

  test('is not handed to the handlers of another application', async () => {
    const { message } = await withRefused();
    expect(await sendFile(shop().app, [message])).toContain(`It is a publication to ${to}`);
  });
});
