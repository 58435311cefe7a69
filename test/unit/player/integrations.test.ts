import { defineComponent, defineExceptionClass, NonRetryableError, RetryAfterError, routeByType } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { failing, idsWritten, ONE_ATTEMPT, put } from '../support.ts';

const orders = defineComponent({
  name: 'Orders',
  schemas: { Placed: z.object({ order: z.string() }) },
  methods: {
    Placed: ({ order }, tx) => tx.write(put(order)),
    Refused: () => Promise.reject(new NonRetryableError('no')),
  },
});
const busEvent = (type, detail) =>
  JSON.stringify({
    version: '0',
    id: 'e1',
    'detail-type': type,
    source: 's',
    account: '0',
    time: '',
    region: 'r',
    detail,
  });
const throughSns = (Message) =>
  JSON.stringify({ Type: 'Notification', MessageId: 'n1', TopicArn: 'arn:aws:sns:r:0:T', Timestamp: '', Message });

describe.each([false, true])('with fifo: %s', (fifo) => {
  async function played(player, { body = 'order', raw, ...options } = {}) {
    const app = testApplication({ fifo, player, ...options });
    const id = await app.sendRaw(body, { ...(fifo && { group: 'A' }), ...raw });
    await app.settle();
    return { app, id };
  }

  describe('route', () => {
    const player = { components: [orders], route: routeByType(orders) };

    test.each([
      ['an EventBridge event', busEvent('Placed', { order: 'o1' })],
      ['one through SNS', throughSns(busEvent('Placed', { order: 'o1' }))],
      ['a CloudEvent', '{"specversion":"1.0","type":"Placed","data":{"order":"o1"}}'],
      ['JSON with a type', '{"type":"Placed","order":"o1"}'],
    ])('makes %s a call', async (_, body) => {
      expect(idsWritten((await played(player, { body })).app)).toEqual(['o1']);
    });

    test.each(['text', '{"type":"Unknown"}', '{"type":"constructor"}'])('leaves %s to onMessage', async (body) => {
      const { app } = await played({ ...player, onMessage: failing(() => false) }, { body });
      expect(idsWritten(app)).toEqual([body]);
    });

    test.each([
      ['fails its schema', player, '{"type":"Placed","order":1}'],
      ['has no route', player, 'text'],
      ['makes the route throw', { ...player, route: ({ body }) => JSON.parse(body) }, 'text'],
    ])('a message that %s is unplayable', async (_, options, body) => {
      const { app } = await played(options, { body });
      expect(app.eventsOf('Message Dead Lettered')).toMatchObject([{ kind: 'unplayable' }]);
    });

    test('a routed message is found by its component', async () => {
      const { app, id } = await played(player, { body: '{"type":"Refused"}' });
      expect((await app.operator.list({ component: 'Orders' })).entries).toMatchObject([{ id }]);
    });

    test('the exception class gets the call without a route of its own', async () => {
      const undo = defineExceptionClass(orders, { methods: { Refused: ({ order }, tx) => tx.write(put(order)) } });
      const { app } = await played(player, {
        body: busEvent('Refused', { order: 'o1' }),
        exceptionClass: { components: [undo] },
      });
      expect(idsWritten(app)).toEqual(['o1']);
    });

    test("a routed message waits for its component's circuit", async () => {
      const app = testApplication({ fifo, player, circuitBreaker: true });
      await app.operator.command({ verb: 'openCircuit', name: 'Orders' });
      const id = await app.send('{"type":"Placed","order":"o1"}');
      await app.advance(60_000);
      expect(app.statusOf(id)).toBe('paused');
      await app.operator.command({ verb: 'closeCircuit', name: 'Orders' });
      await app.settle();
      expect(idsWritten(app)).toEqual(['o1']);
    });
  });

  describe('middleware', () => {
    test('wraps each run, the first outermost, and what it stages commits', async () => {
      const layer = (name) => async (tx, next) => {
        tx.write(put(`${name} before ${tx.attempt}`));
        await next();
        tx.write(put(`${name} after`));
      };
      const { app } = await played({
        middleware: [layer('a'), layer('b')],
        onMessage: failing((_, tx) => tx.attempt < 2),
      });
      expect(idsWritten(app)).toEqual(['a before 2', 'b before 2', 'order', 'b after', 'a after']);
    });

    test.each([
      ['catches the error', (_, next) => next().catch(() => {}), 'boom'],
      ['does not await next', (_, next) => void next(), 'boom'],
      ['throws another', (_, next) => next().catch(() => Promise.reject(new Error('other'))), 'other'],
      ['calls next twice', (_, next) => next().catch(next), 'twice'],
    ])('that %s still fails the attempt', async (_, layer, message) => {
      const { app } = await played({ middleware: [layer], onMessage: failing() }, { retry: ONE_ATTEMPT });
      expect(app.eventsOf('Message Dead Lettered')[0].error.message).toContain(message);
    });
  });

  describe('onOutcome', () => {
    async function heard(onMessage, options) {
      const reports = [];
      const onOutcome = ({ outcome, error, tx }) => reports.push([outcome, tx.attempt, error]);
      await played({ onMessage, onOutcome }, options);
      return reports;
    }

    test('hears each attempt, with the very error that was thrown', async () => {
      const errors = [new Error('1'), new RetryAfterError('2', { retryAfter: 5, countsAsAttempt: false }), { code: 3 }];
      const left = [...errors];
      const reports = await heard(() => left.length > 0 && Promise.reject(left.shift()));
      expect(reports.map(([outcome, attempt]) => `${outcome} ${attempt}`)).toEqual([
        'aborted 1',
        'deferred 2',
        'aborted 2',
        'committed 3',
      ]);
      for (const [index, [, , error]] of reports.entries()) expect(error).toBe(errors[index]);
    });

    test.each([
      ['dead', undefined],
      ['compensating', { onMessage() {} }],
    ])('hears %s for a handler that returned and whose commit failed', async (outcome, exceptionClass) => {
      const options = { judge: () => 'condition', retry: ONE_ATTEMPT, exceptionClass };
      expect(await heard((_, tx) => tx.write(put('a')), options)).toEqual([[outcome, 1, expect.any(Error)]]);
    });

    test.each([
      ['throws', () => Promise.reject(new Error('tracker down'))],
      ['never returns', () => new Promise(() => {})],
    ])('changes nothing when it %s', async (_, onOutcome) => {
      const { app } = await played({ onMessage: failing(() => false), onOutcome }, { patienceMs: 10 });
      expect(idsWritten(app)).toEqual(['order']);
      expect(app.attempts).toHaveLength(1);
    });
  });

  test("the logger gets our lines, with the request id, the message's id and the stack", async () => {
    const lines = [];
    const log = (line) => lines.push(line);
    let requestId = '';
    const onMessage = (_, tx) => {
      requestId = tx.context.awsRequestId;
      throw new Error('boom');
    };
    const { app, id } = await played(
      { onMessage, logger: { info: log, warn: log, error: log } },
      { retry: ONE_ATTEMPT },
    );
    expect(requestId).toMatch(/^request-/);
    expect(lines).toContainEqual(expect.objectContaining({ messageId: id, requestId }));
    expect(JSON.stringify(lines)).toContain('integrations.test.ts');
    expect(app.ports.monitor.logs).toEqual([]);
  });

  test('a logger that throws changes nothing, and its lines are kept', async () => {
    const broken = vi.fn(() => {
      throw new Error('closed');
    });
    const logger = { info: broken, warn: broken, error: broken };
    const { app, id } = await played({ onMessage: failing(), logger }, { retry: ONE_ATTEMPT });
    expect(app.statusOf(id)).toBe('dead');
    expect(app.ports.monitor.logs).toHaveLength(broken.mock.calls.length);
  });

  test('a trace follows a message through the ladder, a replay, sends, timers and publishing', async () => {
    const traceHeader = 'Root=1-5759e988-bd862e3fe1be46a994272793';
    const traceparent = '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01';
    const seen = [];
    function onMessage(message, tx) {
      seen.push([message.traceHeader, message.attributes.traceparent?.stringValue]);
      if (seen.length <= 18) throw new Error('boom');
      if (message.body !== 'order') return;
      tx.send('now');
      tx.send('later', { delay: 3600 });
      tx.publish({ Source: 's', DetailType: 't', Detail: '{}' });
      tx.publish({ TopicArn: 'arn:aws:sns:r:0:T', Message: 'm' });
    }
    const { app, id } = await played({ onMessage }, { raw: { traceHeader, attributes: { traceparent } } });
    await app.operator.replay({ ids: [id] });
    await app.settle();
    expect(seen).toEqual(Array(21).fill([traceHeader, traceparent]));
    expect(app.published).toMatchObject([
      { TraceHeader: traceHeader },
      { MessageAttributes: { traceparent: { StringValue: traceparent } } },
    ]);
  });
});

describe('a group', () => {
  test('survives the ladder, and is passed on to what the handler sends', async () => {
    function onMessage({ body, group }, tx) {
      if (tx.attempt < 5) throw new Error('boom');
      tx.write(put(`${body} ${group}`));
      if (body !== 'order') return;
      tx.send('same');
      tx.send('other', { group: 'b' });
      tx.send('timer', { delay: 3600 });
    }
    const app = testApplication({ player: { onMessage } });
    await app.send('order', { group: 'a' });
    await app.settle();
    expect(idsWritten(app).sort()).toEqual(['order a', 'other b', 'same a', 'timer a']);
  });

  test('holds no other message of its tenant', async () => {
    const app = testApplication({ player: { onMessage: failing(({ body }) => body === 'bad') } });
    await app.client.sendAll(['bad', 'good'].map((message) => ({ message, group: 'a' })));
    await app.advance(0);
    expect(idsWritten(app)).toEqual(['good']);
  });

  test('is refused on a FIFO application', async () => {
    const app = testApplication({ fifo: true, player: { onMessage() {} } });
    await expect(app.send('order', { group: 'a' })).rejects.toThrow('Set conversation');
  });
});
