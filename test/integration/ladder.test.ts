import { describe, expect, inject, test } from 'vitest';
import { drain, ledger, probe, queues } from './probe.ts';

const embedded = inject('embeddedEmulator');
const ladder = probe('Ladder');
const urls = (await ladder.deployment()).queues;
const feed = drain(urls.input.replace(/Ladder$/, 'LadderFeed'));
const deadQueue = drain(urls.dead);

/** Once each, although they may be delivered more often. */
async function eventsOf(id) {
  const events = (await feed()).map(({ body }) => JSON.parse(body)).filter(({ detail }) => detail.messageId === id);
  return [...new Map(events.map((event) => [event.detail.eventId, event])).values()];
}

describe.concurrent('the deployed ladder', () => {
  test('one message goes through all seven queues, with the right wait and event at each step', async ({ expect }) => {
    // LocalStack's mappings write a JSON body anew, as ASCII and with these spaces.
    const script = '{"failures": 99}';
    const id = await ladder.client.send(script);
    await expect.poll(() => ladder.statusOf(id), { timeout: 240_000, interval: 500 }).toBe('dead');

    const aborts = await ladder.abortsOf(id);
    expect(aborts.map(({ queue }) => queue)).toEqual(['input', 'input', 0, 0, 1, 1, 2, 2, 3, 3, 4, 4]);
    for (const [index, { queue, at }] of aborts.entries()) {
      if (queue !== 'input') expect(at - aborts[index - 1].at).toBeGreaterThanOrEqual((queue + 1) * 1000);
    }

    await expect.poll(async () => (await eventsOf(id)).length).toBe(18);
    const lines = (await eventsOf(id))
      .map(({ detail, 'detail-type': type }) => [detail.attempt, type, detail.from, detail.to].join(' ').trim())
      .toSorted();
    const names = ['Ladder', 'Ladder_0', 'Ladder_1', 'Ladder_2', 'Ladder_3', 'Ladder_4'];
    const expected = names.flatMap((name, rung) => [
      `${2 * rung + 1} Transaction Aborted ${name}`,
      `${2 * rung + 2} Transaction Aborted ${name}`,
      rung < 5
        ? `${2 * rung + 2} Message Moved ${name} ${names[rung + 1]}`
        : '12 Message Dead Lettered Ladder_4 Ladder_DeadQueue',
    ]);
    expect(lines).toEqual(expected.toSorted());
    expect(await ladder.show(id)).toMatchObject({
      kind: 'exhausted',
      hookError: { message: 'This one cannot be refunded.' },
    });
    await expect.poll(async () => (await deadQueue()).map(({ body }) => body)).toContain(script);
  });

  test('a rejected message is compensated by the exception-class Lambda', async ({ expect }) => {
    const id = await ladder.send({ account: 'refunded', reject: true, compensation: 'refund' });
    await expect.poll(() => ladder.statusOf(id)).toBe('compensated');
    expect(await ledger('refunded')).toMatchObject({ refunded: 'rejected' });
    await expect
      .poll(async () => (await eventsOf(id)).map((event) => event['detail-type']))
      .toContain('Message Compensated');
  });

  test('a 1 MiB body with ten attributes reaches the dead queue exactly, with the error trimmed', async ({
    expect,
  }) => {
    const kinds = [
      { dataType: 'String', stringValue: 'tëxt 🙂' },
      { dataType: 'Number.cents', stringValue: '1250' },
      { dataType: 'Binary', binaryValue: 'AP8K' },
    ];
    const attributes = Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`a${index}`, kinds[index % 3]]));
    const body = `{"failures": 99, "padding": "${(embedded ? 'é' : 'ee').repeat(2 ** 19 - 200)}"}`;
    expect(await queues.send({ url: urls.input }, [{ payload: { body, attributes } }])).toEqual([{ status: 'sent' }]);

    const pointer = async () => (await deadQueue()).map((copy) => JSON.parse(copy.body).pointer).find(Boolean);
    const found = [];
    await expect.poll(async () => found.push(await pointer()) && found.at(-1), { timeout: 240_000 }).toBeDefined();
    const dead = await ladder.show(found.at(-1).id);
    expect([dead.body === body, dead.attributes]).toEqual([true, attributes]);
    expect(dead.error.message).toMatch(/^\uFFFD\uFFFD Attempt 12 failed\.+…$/);
  });

  test('tx.send reaches its own application, and an undeliverable message is announced as dead', async ({ expect }) => {
    await ladder.send({ next: { body: { account: 'child', cents: 7 } } });
    await ladder.send({ next: { body: {}, to: urls.input.replace(/Ladder$/, 'Nowhere') } });
    await expect.poll(() => ledger('child')).toMatchObject({ cents: 7 });
    await expect
      .poll(async () => (await feed()).map(({ body }) => JSON.parse(body).detail.kind))
      .toContain('undeliverable');
  });

  // A missing table stands for any write that has a transaction refused whole. Emulators let bad expressions pass.
  test('ten messages update one account, and only the one whose write is refused has an attempt counted', async ({
    expect,
  }) => {
    const scripts = [{ account: 'shared', table: 'NoLedger' }, ...Array(9).fill({ account: 'shared' })];
    const [bad, ...others] = await ladder.client.sendAll(scripts.map((script) => JSON.stringify(script)));
    await expect.poll(() => ledger('shared')).toMatchObject({ cents: 9 });
    await expect
      .poll(async () => (await ladder.abortsOf(bad))[0]?.error.message)
      .toMatch(/^Write 1 \(Update on NoLedger\)/);
    expect((await Promise.all(others.map(ladder.abortsOf))).flat()).toEqual([]);
  });
});

test('an exception class that crashes sends the message to the dead queue with both errors', async () => {
  const id = await ladder.send({ reject: true, compensation: 'exit' });
  await expect.poll(() => ladder.statusOf(id)).toBe('dead');
  expect(await ladder.show(id)).toMatchObject({
    error: { message: 'Rejected.' },
    hookError: { message: expect.any(String) },
  });
});
