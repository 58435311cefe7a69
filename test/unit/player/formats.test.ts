import { describe, expect, test } from 'vitest';
import { itemIn } from '../../../shared/aws/rows.ts';
import { rowOf } from '../../../shared/core/table/rows.ts';
import { ALL_FORMATS, readFixture } from '../../formats/fixtures.ts';
import { application, LARGE_BODY, OUT, OUTAGE, SOLD, snapshot } from '../../formats/scenario.ts';

/** Today's code, started on what an earlier release left behind. */
async function resume({ now, items, payloads, messages }) {
  const app = application({ healthy: true });
  const { store, blobs, queues, clock, settings } = app.ports;
  await clock.advance(now - clock.now());
  queues.add(OUT);
  for (const item of items) await store.commit([{ type: 'put', row: rowOf(itemIn(item), settings) }]);
  for (const [key, payload] of Object.entries(payloads)) await blobs.put(key, payload);
  for (const [index, { queue, group, payload }] of messages.entries()) {
    await queues.send(queue, [{ payload, fifo: group && { group, deduplicationId: String(index) } }]);
  }
  return app;
}

describe.each(ALL_FORMATS)('format %i', (format) => {
  const fixture = readFixture(format);
  const hasCircuits = format >= 2;

  test('every item, payload and queued message is read whole, and its work is finished', async () => {
    const app = await resume(fixture);
    expect(await app.operator.show('dead')).toMatchObject({
      body: 'dead and edited',
      original: { body: 'dead' },
      kind: 'rejected',
    });
    expect(await app.operator.show('dead-discarded')).toMatchObject({ status: 'discarded', body: 'dead-discarded' });
    expect(await app.operator.show('waiting')).toMatchObject({ error: { cause: { message: 'the weather' } } });

    await app.send('a duplicate', { id: 'committed' });
    const copy = app.deadQueue.find(({ body }) => body === 'dead');
    await app.sendRaw(copy.body, { ...copy, group: 'by-hand' });
    await app.settle();

    const written = app.writes.map(({ Put }) => Put.Item);
    expect(written.map((item) => item.name).toSorted()).toEqual([
      'dead and edited',
      ...(format >= 2 ? ['first charge'] : []),
      LARGE_BODY,
      ...(hasCircuits ? OUTAGE : []),
      'parked',
      ...(hasCircuits ? ['paused'] : []),
      'recorded calls',
      ...(format >= 2 ? ['timer'] : []),
      'waiting',
    ]);
    expect(written.find((item) => item.name === 'parked')).toMatchObject({
      attributes: { n: { stringValue: '7' } },
      sender: 'AIDATESTSENDER',
    });
    expect(await app.operator.showConversation('held')).toMatchObject({ state: ['waiting', 'parked'] });
    expect(await app.operator.showConversation('plain')).toMatchObject({ state: ['with no id'] });
    expect(await app.operator.showConversation('queued')).toMatchObject({ status: 'ended' });
    expect(app.ports.queues.messages(OUT)).toMatchObject([{ payload: { body: 'from the outbox' } }]);
    expect(app.published).toMatchObject(format >= 2 ? [SOLD] : []);
  });

  test("today's events still have every field that a subscriber could rely on", async () => {
    const fieldsOf = (events) =>
      new Set(
        events.flatMap((event) =>
          Object.entries(event.detail).map(([field, value]) => `${event['detail-type']}: ${typeof value} ${field}`),
        ),
      );
    expect(new Set(fixture.events.map((event) => event['detail-type'])).size).toBe(hasCircuits ? 10 : 8);
    expect([...fieldsOf((await snapshot()).events)]).toEqual(expect.arrayContaining([...fieldsOf(fixture.events)]));
  });
});

test('format 2 has a compressed record, a paused message and an open circuit', () => {
  const { items } = readFixture(2);
  const holding = (fields) => expect.arrayContaining([expect.objectContaining(fields)]);
  expect(items.filter(({ data }) => data.B).map(itemIn)).toEqual(holding({ type: 'record' }));
  expect(items.map(itemIn)).toEqual(holding({ id: 'paused', status: 'paused' }));
  expect(items.map(itemIn)).toEqual(holding({ type: 'circuit', name: 'Mail', open: expect.anything() }));
});

test('format 2 has a timer, a record with steps and a waiting publication', () => {
  const items = readFixture(2).items.map(itemIn);
  expect(items.find(({ status }) => status === 'scheduled')).toMatchObject({ timer: { conversation: 'timed' } });
  expect(items.find(({ handle }) => handle === 'timed').timers).toHaveLength(1);
  expect(items.find(({ id }) => id === 'steps').steps).toEqual([
    { name: 'charge', done: true, result: '"first charge"' },
    { name: 'ship', done: false },
  ]);
  expect(items.flatMap(({ outbox = [] }) => outbox).filter(({ to }) => to?.service === 'events')).toHaveLength(1);
});
