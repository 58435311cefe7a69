import { createPlayer, defineComponent, defineExceptionClass, NonRetryableError, recorder } from 'sqs-antidote';
import { testApplication } from 'sqs-antidote/testing';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { failing, idsWritten, ONE_ATTEMPT, put } from '../support.ts';

const account = defineComponent({
  name: 'Account',
  properties: { currency: 'USD' },
  schemas: {
    deposit: z.object({ cents: z.coerce.number().int() }),
    withdraw: v.object({ cents: v.number() }),
    currency: z.string().length(3),
  },
  methods: {
    deposit({ cents }, tx) {
      tx.write(put(`+${cents + 0} ${this.currency}`));
    },
    withdraw({ cents }, tx) {
      if (cents > 100) throw new NonRetryableError('too little money');
      tx.write(put(`-${cents} ${this.currency}`));
    },
  },
});

const recorded = (record, component = 'Account') => {
  const calls = recorder(component);
  record(calls);
  return calls;
};

const bank = (options = {}) => testApplication({ player: createPlayer({ components: [account] }), ...options });

const envelope = (fields) => JSON.stringify({ 'sqs-antidote': 1, id: 'forged', component: 'Account', ...fields });

describe('recorded calls', () => {
  test('calls and assignments play in order, in one transaction, on fresh properties', async () => {
    const app = bank();
    await app.send(
      recorded((calls) => {
        calls.deposit({ cents: '5' });
        calls.currency = 'EUR';
        calls.withdraw({ cents: 3 });
      }),
    );
    await app.send(recorded((calls) => calls.deposit({ cents: 1 })));
    await app.settle();
    expect(idsWritten(app).toSorted()).toEqual(['+1 USD', '+5 USD', '-3 EUR']);
    expect(app.attempts).toHaveLength(2);
  });

  test('a failing call undoes the calls before it', async () => {
    const app = bank();
    await app.send(
      recorded((calls) => {
        calls.deposit({ cents: 5 });
        calls.withdraw({ cents: 500 });
      }),
    );
    await app.settle();
    expect(app.writes).toEqual([]);
    expect(app.eventsOf('Message Dead Lettered')).toMatchObject([{ component: 'Account', kind: 'rejected' }]);
  });

  test('arguments are copied when they are recorded, and must be JSON', async () => {
    const app = bank();
    const args = { cents: 1 };
    const calls = recorded((calls) => calls.deposit(args));
    args.cents = 2;
    await app.send(calls);
    await app.settle();

    expect(idsWritten(app)).toEqual(['+1 USD']);
    const fresh = recorder('Account');
    expect(() => fresh.deposit({ cents: Number.NaN })).toThrow('must be JSON, but holds NaN');
    for (const lossy of [new Map(), new Date(), Buffer.from('a')]) {
      expect(() => fresh.deposit({ lossy })).toThrow(`a ${lossy.constructor.name}`);
    }
  });

  test('a recorder that has been sent takes no more calls, which would repeat the earlier ones', async () => {
    const calls = recorded((calls) => calls.deposit({ cents: 1 }));
    await bank().send(calls);
    expect(() => calls.deposit({ cents: 2 })).toThrow('Make a new one');
  });

  test('a property can be read back from a recorder only once it is assigned', () => {
    const calls = recorder('Account');
    expect(() => `${calls.currency}`).toThrow('before it is assigned');
    calls.currency = 'EUR';
    expect(calls.currency).toBe('EUR');
  });

  test.each([
    ['zod', (calls) => calls.deposit({ cents: 'secret-value' }), 'Account.deposit fails its schema at cents.'],
    ['valibot', (calls) => calls.withdraw({ cents: 'secret-value' }), 'Account.withdraw fails its schema at cents.'],
    [
      'a property',
      (calls) => Object.assign(calls, { currency: 'secret-value' }),
      'Account.currency fails its schema at the top level.',
    ],
  ])('a message that fails its schema (%s) dies at once, and is not quoted', async (_, record, message) => {
    const app = bank({ exceptionClass: { components: [account] } });
    await app.send(recorded(record));
    await app.settle();

    expect(app.events).toMatchObject([{ detail: { kind: 'unplayable', attempt: 0, error: { message } } }]);
    expect(JSON.stringify([app.events, app.ports.monitor.logs])).not.toContain('secret-value');
  });

  test.each([
    ['cut short', envelope({ calls: [] }).slice(0, -5)],
    ['with no calls', envelope({ calls: [] })],
    ['of a later format', envelope({ 'sqs-antidote': 2, calls: [{ method: 'deposit' }] })],
    ['that is plain, with no onMessage', 'hello'],
  ])('a message %s goes straight to the dead queue', async (_, body) => {
    const app = bank();
    await app.sendRaw(body);
    await app.settle();
    expect(app.events).toMatchObject([{ 'detail-type': 'Message Dead Lettered', detail: { kind: 'unplayable' } }]);
    expect(app.deadQueue).toMatchObject([{ body }]);
  });

  test.each([
    ['component', recorded((calls) => calls.deposit({ cents: 1 }), 'Loan')],
    ['method', recorded((calls) => calls.close())],
  ])('an unknown %s climbs the ladder, since its producer may have been deployed first', async (_, calls) => {
    const app = bank();
    await app.send(calls);
    await app.settle();
    expect(app.eventsOf('Message Dead Lettered')).toMatchObject([{ attempt: 18, error: { name: 'UnknownCallError' } }]);
  });

  test.each([
    { method: 'constructor' },
    { method: '__proto__' },
    { method: 'toString' },
    { set: '__proto__', value: { polluted: true } },
    { set: 'constructor', value: 1 },
  ])('a body that names %j makes no call outside the declared ones', async (call) => {
    const app = bank({ retry: ONE_ATTEMPT });
    await app.sendRaw(envelope({ calls: [{ method: 'deposit', args: { cents: 1 } }, call] }));
    await app.settle();
    expect(app.attempts).toEqual([]);
    expect(app.eventsOf('Message Dead Lettered')).toMatchObject([{ error: { name: 'UnknownCallError' } }]);
  });

  test('a player that cannot work is refused when it is made', () => {
    expect(() => createPlayer({})).toThrow('components or onMessage');
    expect(() => createPlayer({ components: [account, account] })).toThrow('Two components are named Account');
  });
});

describe('the exception class', () => {
  const overdraft = () =>
    recorded((calls) => {
      calls.currency = 'EUR';
      calls.withdraw({ cents: 500 });
    });
  const refunds = (withdraw) => ({
    components: [
      defineExceptionClass(account, {
        finalServerRetry: ({ kind, error }, tx) => tx.write(put(`${kind}: ${error.message}`)),
        methods: { deposit() {}, withdraw },
      }),
    ],
  });

  test('it hears of the failure, gets every call and assignment, and commits once', async () => {
    const app = bank({
      exceptionClass: refunds(function ({ cents }, tx) {
        tx.write(put(`refund ${cents} ${this.currency}`));
      }),
    });
    const id = await app.send(overdraft());
    await app.settle();

    expect(idsWritten(app)).toEqual(['rejected: too little money', 'refund 500 EUR']);
    expect(app.statusOf(id)).toBe('compensated');
    expect(app.events.map((event) => event['detail-type'])).toEqual(['Transaction Aborted', 'Message Compensated']);
    expect(app.deadQueue).toEqual([]);
  });

  test.each([
    ['throws', () => Promise.reject(new Error('no refunds')), 'no refunds'],
    ['hangs', () => new Promise(() => {}), 'did not finish'],
    ['has its write refused', (_, tx) => tx.write(put('refused')), 'Write 2 (Put on Ledger)'],
  ])('when it %s, the message is dead with both errors', async (_, withdraw, cause) => {
    const judge = ({ Put }) => (Put.Item.id === 'refused' ? 'condition' : undefined);
    const app = bank({ exceptionClass: refunds(withdraw), judge, patienceMs: 1 });
    await app.send(overdraft());
    await app.settle();

    expect(app.writes).toEqual([]);
    expect(app.eventsOf('Message Dead Lettered')).toMatchObject([
      {
        kind: 'rejected',
        error: { message: 'too little money' },
        hookError: { message: expect.stringContaining(cause) },
      },
    ]);
  });

  test('a component that has none goes to the dead queue', async () => {
    const app = bank({ exceptionClass: { onMessage() {} } });
    await app.send(overdraft());
    await app.settle();
    expect(app.eventsOf('Message Dead Lettered')).toMatchObject([{ kind: 'rejected' }]);
    expect(app.eventsOf('Message Dead Lettered')[0]).not.toHaveProperty('hookError');
  });

  test.each([
    ['exhausted', failing()],
    ['rejected', () => Promise.reject(new NonRetryableError('no'))],
    [
      'outcome-unknown',
      (_, tx) => (tx.attempt === 1 ? new Promise(() => {}) : Promise.reject(new NonRetryableError('no'))),
    ],
  ])('failure.kind is %s', async (kind, onMessage) => {
    const exceptionClass = { finalServerRetry: (failure, tx) => tx.write(put(failure.kind)) };
    const app = testApplication({ player: { onMessage }, exceptionClass, patienceMs: 1 });
    await app.send('order');
    await app.settle();
    expect(idsWritten(app)).toEqual([kind]);
  });

  const withInvoke = async (replace) => {
    const app = bank({ exceptionClass: refunds(() => {}) });
    const { invoke } = app.ports.exceptionClass;
    let invokes = 0;
    app.ports.exceptionClass.invoke = (request) => replace(() => invoke(request), ++invokes);
    const id = await app.send(overdraft());
    await app.settle();
    return { app, invokes, status: app.statusOf(id) };
  };

  test('a throttled Invoke is tried again, however often', async () => {
    const { status, invokes } = await withInvoke(async (invoke, count) =>
      count <= 50 ? { status: 'busy' } : invoke(),
    );
    expect([status, invokes]).toEqual(['compensated', 51]);
  });

  test('an Invoke that runs twice compensates once', async () => {
    const { app } = await withInvoke(async (invoke) => (await Promise.all([invoke(), invoke()]))[1]);
    expect(app.writes).toHaveLength(1);
    expect(app.eventsOf('Message Compensated')).toHaveLength(1);
  });

  test('one whose commit keeps failing gets bounded tries', async () => {
    const app = bank({ exceptionClass: refunds(() => {}) });
    const commit = app.ports.store.commit.bind(app.ports.store);
    app.ports.store.commit = (actions) =>
      actions.some(({ write }) => write) ? Promise.reject(new Error('down')) : commit(actions);
    const id = await app.send(overdraft());
    await app.settle();
    expect((await app.operator.show(id)).history.filter(({ type }) => type === 'hook-failed')).toHaveLength(8);
    expect(app.statusOf(id)).toBe('dead');
  });

  test('one that can never be reached gets bounded tries', async () => {
    const { app, invokes } = await withInvoke(() => Promise.reject(new Error('no such function')));
    expect(invokes).toBe(8);
    expect(app.eventsOf('Message Dead Lettered')).toMatchObject([{ hookError: { message: 'no such function' } }]);
  });

  test('a compensation that comes after the death is refused', async () => {
    let late = () => {};
    const { app, status } = await withInvoke(async (invoke) => {
      late = invoke;
      return { status: 'failed', reason: { name: 'Sandbox.Timedout', message: 'Task timed out' } };
    });
    await Promise.all([late(), app.advance(1000)]);
    expect([status, app.writes]).toEqual(['dead', []]);
  });
});
