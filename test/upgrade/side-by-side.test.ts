import { describe, expect, test } from 'vitest';
import { DAY, HOUR, MINUTE, SECOND } from '../../shared/core/model/settings.ts';
import { bothVersions } from './both-versions.ts';
import { needsRelease } from './release.ts';

needsRelease();

const SEEDS = [1, 2, 3, 4, 5, 6];
const RETRY = { queues: [0, 1], delaysMs: [MINUTE, 20 * MINUTE], inputAttempts: 2, attemptsPerQueue: 2 };
const WAIT_MS = { App: 0, App_0: MINUTE, App_1: 20 * MINUTE };

/** Messages do what their bodies say. Only the new handler knows of timers and steps. */
async function scripted(options) {
  const runs = [];
  const charges = [];
  const service = { down: false };
  const app = await bothVersions({
    retry: RETRY,
    ...options,
    async onMessage({ body }, tx, version) {
      const { name, failures = 0, timerSeconds, charge, notBefore } = JSON.parse(body);
      runs.push({ name, version, attempt: tx.attempt, queue: tx.queue, at: app.now(), notBefore });
      if (service.down) throw new Error('The service is down.');
      if (charge && version === 'new') await tx.once('charge', () => charges.push(name));
      if (tx.attempt <= failures) throw new Error('Not yet.');
      if (timerSeconds && version === 'new') {
        const timer = { name: `${name} timer`, notBefore: app.now() + timerSeconds * SECOND };
        tx.send(JSON.stringify(timer), { delay: timerSeconds });
      }
      tx.write({ Put: { TableName: 'Ledger', Item: { name } } });
    },
  });
  const sent = [];
  const resend = ({ conversation, ...script }) =>
    app.client.send(JSON.stringify(script), { id: script.name, ...(options.fifo && { conversation }) });
  return Object.assign(app, {
    runs,
    charges,
    service,
    sent,
    send(script, conversation = 'only') {
      sent.push({ ...script, conversation });
      return resend(sent.at(-1));
    },
    resend,
    committed: () => app.ports.store.writes.map(({ Put }) => Put.Item.name),
    runsOf: (name) => runs.filter((run) => run.name === name),
  });
}

function expectOnceAndInOrder(app) {
  const committed = app.committed();
  const timers = app.sent
    .filter(({ name, timerSeconds }) => timerSeconds && app.runsOf(name).at(-1)?.version === 'new')
    .map(({ name }) => `${name} timer`);
  expect(committed.toSorted()).toEqual([...app.sent.map(({ name }) => name), ...timers].sort());
  if (!app.ports.settings.fifo) return;
  for (const handle of new Set(app.sent.map(({ conversation }) => conversation))) {
    const names = app.sent.filter(({ conversation }) => conversation === handle).map(({ name }) => name);
    expect(committed.filter((name) => names.includes(name))).toEqual(names);
  }
}

function expectNoRunEarlyOrTwice(app) {
  for (const { name, failures = 0 } of app.sent) {
    const runs = app.runsOf(name);
    expect(
      runs.map(({ attempt }) => attempt),
      name,
    ).toEqual(Array.from({ length: failures + 1 }, (_, n) => n + 1));
    expect(runs.slice(1).filter(({ at, queue }, n) => at - runs[n].at < WAIT_MS[queue])).toEqual([]);
  }
  for (const { name, at, notBefore } of app.runs.filter(({ notBefore }) => notBefore)) {
    expect(at, name).toBeGreaterThanOrEqual(notBefore);
    expect(app.runsOf(name)).toHaveLength(1);
  }
}

/** A little of everything, spread over four conversations and some minutes. */
async function sendMix(app, prefix) {
  for (let n = 0; n < 20; n++) {
    const script = { failures: [0, 1, 0, 3, 4][n % 5], timerSeconds: [0, 30, 1800][n % 3], charge: n % 2 === 1 };
    await app.send({ name: `${prefix} ${n}`, ...script }, `group-${n % 4}`);
    if (n % 4 === 3) await app.advance(45 * SECOND);
  }
}

describe.each([
  ['a standard application', false],
  ['a FIFO application', true],
])('in %s', (_, fifo) => {
  test.each(SEEDS)('old and new players share retries, timers and steps (seed %i)', async (seed) => {
    const app = await scripted({ fifo, seed });
    app.oldShare = 1;
    await sendMix(app, 'before');
    app.oldShare = 0.5;
    await sendMix(app, 'during');
    await app.advance(3 * HOUR);
    app.oldShare = 0;
    await app.settle();

    expect(app.leftByOld).toBeGreaterThan(0);
    expectOnceAndInOrder(app);
    expectNoRunEarlyOrTwice(app);
    // The old handler knows nothing of a step, so it would do that work again.
    expect(app.charges).toEqual([...new Set(app.charges)]);
    for (const name of app.charges)
      expect(
        app
          .runsOf(name)
          .map(({ version }) => version)
          .join(),
      ).not.toContain('new,old');
  });

  test.each(SEEDS)('an old player never plays a paused message, or strands its circuit (seed %i)', async (seed) => {
    const app = await scripted({ fifo, seed, circuitBreaker: true });
    await app.operator.command({ verb: 'openCircuit', name: 'onMessage', reason: 'maintenance' });
    for (let n = 0; n < 12; n++) await app.send({ name: `paused ${n}` }, `group-${n % 4}`);
    await app.advance(MINUTE);
    expect(app.statusOf('paused 0')).toBe('paused');

    app.oldShare = 1;
    await app.resend(app.sent[0]);
    await app.advance(10 * MINUTE);
    await app.operator.command({ verb: 'closeCircuit', name: 'onMessage' });
    await app.advance(10 * MINUTE);
    expect(app.runs).toEqual([]);

    app.oldShare = 0.5;
    await app.advance(HOUR);
    app.oldShare = 0;
    await app.settle();
    expectOnceAndInOrder(app);
    expectNoRunEarlyOrTwice(app);
  });

  test.each(SEEDS)('an outage during the deploy loses and doubles nothing (seed %i)', async (seed) => {
    const app = await scripted({ fifo, seed, circuitBreaker: { failures: 3 }, retry: {} });
    app.service.down = true;
    for (let n = 0; n < 30; n++) {
      app.oldShare = n < 10 ? 0 : 0.5;
      await app.send({ name: `outage ${n}` }, `group-${n % 10}`);
      await app.advance(20 * SECOND);
    }
    expect(app.ports.bus.events.map((event) => event['detail-type'])).toContain('Circuit Opened');
    app.service.down = false;
    await app.advance(HOUR);
    app.oldShare = 0;
    await app.settle();
    expectOnceAndInOrder(app);
  });

  test('a rollback leaves what this version stored waiting, and deploying again finishes it', async () => {
    const app = await scripted({ fifo });
    await sendMix(app, 'before');
    const waiting = app.sent.filter(({ name }) => app.statusOf(name) === 'waiting').map(({ name }) => name);
    expect(waiting).not.toEqual([]);

    app.oldShare = 1;
    await app.send({ name: 'meanwhile' }, 'another');
    await app.advance(2 * HOUR);
    expect(app.statusOf('meanwhile')).toBe('committed');
    expect(waiting.map(app.statusOf)).toEqual(waiting.map(() => 'waiting'));
    expect(new Set(app.oldSupervisorErrors.map(({ name }) => name))).toEqual(new Set(['UnknownFormatError']));

    app.oldShare = 0;
    await app.settle();
    expectOnceAndInOrder(app);
    expectNoRunEarlyOrTwice(app);
  });

  test('once nothing is unfinished, the release takes over and still drops duplicates', async () => {
    const app = await scripted({ fifo });
    await sendMix(app, 'before');
    await app.settle();

    app.oldShare = 1;
    for (const script of app.sent) await app.resend(script);
    await sendMix(app, 'after');
    await app.advance(DAY);
    expect([app.leftByOld, app.oldSupervisorErrors]).toEqual([0, []]);
    expectOnceAndInOrder(app);
    expectNoRunEarlyOrTwice(app);
  });
});

test("an old player ignores a client's delay, which is why the player is deployed first", async () => {
  const app = await scripted({});
  app.oldShare = 1;
  await app.client.send(JSON.stringify({ name: 'delayed' }), { delay: 3600 });
  await app.advance(MINUTE);
  expect(app.committed()).toEqual(['delayed']);
});

test.each([
  ['erased', 0, true],
  ['only discarded', 1, false],
])(
  "after a rollback, a message that was %s gives the release's supervisor %i kinds of error",
  async (_, kinds, erase) => {
    const app = await scripted({});
    await app.send({ name: 'poison', failures: 99 });
    await app.settle();
    await app.operator.discard('poison', { reason: 'poison' });
    if (erase) await app.operator.discard({ filter: { status: 'discarded' } }, { reason: 'rollback', erase });

    app.oldShare = 1;
    await app.advance(14 * DAY + HOUR);
    expect(new Set(app.oldSupervisorErrors.map(({ name }) => name)).size).toBe(kinds);
  },
);

test('an old player leaves the whole batch in SQS, uncounted, if it cannot read one of its messages', async () => {
  const app = await scripted({});
  await app.send({ name: 'known', failures: 99 });
  await app.settle();

  app.oldShare = 1;
  await app.resend(app.sent[0]);
  await app.send({ name: 'healthy' });
  await app.advance(MINUTE);
  expect([app.leftByOld, app.runsOf('healthy')]).toEqual([2, []]);

  app.oldShare = 0;
  await app.settle();
  expect(app.runsOf('healthy')).toMatchObject([{ attempt: 1 }]);
});
