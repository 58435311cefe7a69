// Each plays one situation under the kit's load model, on default settings, and returns its figures. The tests set
// limits on them, and `npm run bench -- --load` prints them.
import { NonRetryableError } from 'sqs-antidote';
import { headerOf } from '../../shared/core/message/wire.ts';
import { seededChance } from '../../shared/memory/chance.ts';
import { supervise } from '../../shared/supervisor/supervisor.ts';
import { portsOver } from '../../shared/testing/process.ts';
import { UsageMeter } from '../../shared/testing/usage.ts';
import { crowd, MINUTE, SECOND, times } from './crowd.ts';

const failsFirst = (name, attempts) => (own, tx) => {
  if (own === name && tx.attempt <= attempts) throw new Error('Not yet.');
};

/** A conversation whose first message is dead, with so many parked behind it. Replaying `head` releases them. */
async function heldConversation(parked, options = {}) {
  let mended = false;
  const act = (name) => {
    if (name === 'head' && !mended) throw new NonRetryableError('No.');
  };
  const held = crowd({ fifo: true, act, ...options });
  const head = await held.send('head', 'A');
  const ids = [];
  for (let index = 0; index < parked; index++) ids.push(await held.send(`parked-${index}`, 'A'));
  await held.app.settle();
  held.runs.length = 0;
  mended = true;
  return { ...held, ids, release: () => held.app.operator.replay(head) };
}

export async function busyConversation(perSecond = 24) {
  const { app, send, steadily, seen, sentAt, committedAt, extraRuns } = crowd({
    fifo: true,
    act: failsFirst('m-1-0', 3),
  });
  const minutes = [];
  for (let minute = 0; minute < 16 && !(minutes.length > 4 && minutes.at(-2).behind <= 10); minute++) {
    const before = { units: app.usage.writeUnits, commits: committedAt.size };
    await steadily(perSecond, MINUTE, (index) => send(`m-${minute}-${index}`, 'A'));
    const unitsEach = (app.usage.writeUnits - before.units) / (committedAt.size - before.commits);
    minutes.push({ unitsEach, behind: sentAt.size - committedAt.size });
  }
  await app.settle();
  return {
    extraRuns: extraRuns(),
    mostHandlersAtOnce: seen.mostAtOnce,
    minutesToCatchUp: minutes.findIndex(({ behind }, minute) => minute > 1 && behind <= 10) + 1 - 2,
    writeUnitsBefore: minutes[0].unitsEach,
    writeUnitsAfter: minutes.at(-1).unitsEach,
  };
}

export async function releaseSpeed() {
  const perSecond = async (groupCommit) => {
    const { release, app, committedAt } = await heldConversation(1000, { handlerMs: 0, player: { groupCommit } });
    await release();
    await app.settle();
    return 1000 / ((committedAt.get('parked-999') - committedAt.get('head')) / SECOND);
  };
  return { messagesPerSecond: await perSecond(false), withGroupCommit: await perSecond(true) };
}

export async function discardsDuringRelease() {
  const { app, ids, runs, release, committedAt } = await heldConversation(200);
  await release();
  for (const index of [150, 160, 170, 180, 190]) {
    await app.advance(300);
    await app.operator.discard(ids[index], { reason: 'Not wanted.' });
  }
  await app.settle();
  return { runs: runs.length - 1, committed: committedAt.size - 1 };
}

export async function commandsDuringRelease() {
  const { app, ids, runs, release } = await heldConversation(30, { handlerMs: SECOND });
  await release();
  await app.advance(2.5 * SECOND);
  await app.operator.discard(ids[12], { reason: 'Personal data.', erase: true });
  await app.operator.edit(ids[13], { body: 'edited' });
  await app.settle();
  const count = (...names) => runs.filter(({ name }) => names.includes(name)).length;
  return { runsOfOldBodies: count('parked-12', 'parked-13'), runsOfNewBody: count('edited') };
}

/** With `arrivals`, a message comes every 30 s. */
export async function lostReleaseTicket(arrivals = true) {
  const { app, send, committedAt } = await heldConversation(3);
  const [head] = (await app.operator.showConversation('A')).messages;
  await app.operator.discard(head.id, { reason: 'Not wanted.' });
  const { queues } = app.ports;
  await queues.delete('input', await queues.receive('input', MINUTE));
  const lostAt = app.elapsedMs;
  for (let index = 0; index < 20; index++) {
    await app.advance(30 * SECOND);
    if (arrivals) await send(`later-${index}`, 'A');
  }
  return { secondsLate: ((committedAt.get('parked-2') ?? Infinity) - lostAt) / SECOND };
}

export async function arrivalsDuringRelease() {
  const secondsAt = async (perSecond) => {
    const { app, send, steadily, release, committedAt } = await heldConversation(500);
    await steadily(perSecond, SECOND, (index) => send(`before-${index}`, 'A'));
    const startedAt = app.elapsedMs;
    await release();
    await steadily(perSecond, 30 * SECOND, (index) => send(`during-${index}`, 'A'));
    await app.advance(30 * SECOND);
    return ((committedAt.get('parked-499') ?? Infinity) - startedAt) / SECOND;
  };
  return { secondsAlone: await secondsAt(0), secondsWithArrivals: await secondsAt(40) };
}

export async function healthyBesideRelease() {
  const { app, send, release, longestWaitMs } = await heldConversation(1000);
  await release();
  // The first round shares a batch with the release, and the second waits for SQS to unlock those groups.
  for (const round of [1, 2]) {
    for (let index = 0; index < 200; index++) await send(`healthy-${round}-${index}`, `H${index}`);
    await app.advance(100);
  }
  await app.settle();
  return { longestWaitSeconds: longestWaitMs(/^healthy/) / SECOND };
}

export async function healthyBesideCrashes() {
  const act = (name, _, app) => name.startsWith('poison') && app.crash();
  const { app, send, steadily, longestWaitMs } = crowd({ fifo: true, act });
  for (let index = 0; index < 5; index++) await send(`poison-${index}`, `P${index}`);
  await app.advance(SECOND);
  let sent = 0;
  const sendHealthy = (count) => Promise.all(times(count, () => send(`healthy-${sent}`, `H${sent++ % 200}`)));
  // Healthy messages come with each of the crashing ones' tickets, so that they share its batch.
  const { queues } = app.ports;
  const enqueue = queues.send.bind(queues);
  queues.send = (queue, entries) => {
    const results = enqueue(queue, entries);
    if (queue === 'input' && headerOf(entries[0].payload).kind === 'ticket') void sendHealthy(9);
    return results;
  };
  await steadily(3, 15 * MINUTE, () => sendHealthy(1));
  await app.advance(10 * MINUTE);
  return {
    countedCrashes: app.eventsOf('Transaction Aborted').length,
    healthy: sent,
    longestWaitSeconds: longestWaitMs(/^healthy/) / SECOND,
  };
}

export async function oneInTenCrashes() {
  const act = (name, _, app) => name.startsWith('poison') && app.crash();
  const { app, send, longestWaitMs } = crowd({ act });
  const { random } = seededChance(7);
  for (let index = 0; index < 300; index++) await send(`${random() < 0.1 ? 'poison' : 'healthy'}-${index}`);
  await app.advance(30 * MINUTE);
  const counted = new Set(app.eventsOf('Transaction Aborted').map(({ messageId }) => messageId));
  const bodies = await Promise.all([...counted].map(async (id) => (await app.operator.show(id)).body));
  return {
    longestWaitSeconds: longestWaitMs(/^healthy/) / SECOND,
    healthyCounted: bodies.filter((body) => !body?.startsWith('poison')).length,
  };
}

export async function slowHandlers(batchSize = 200) {
  const { app, send, committedAt, extraRuns } = crowd({ handlerMs: 12 * SECOND, concurrency: 1, batchSize });
  for (let index = 0; index < 200; index++) await send(`m-${index}`);
  let mostListed = 0;
  while (committedAt.size < 200 && app.elapsedMs < 120 * MINUTE) {
    await app.advance(7 * SECOND);
    mostListed = Math.max(mostListed, (await app.operator.list({}, { limit: 200 })).entries.length);
  }
  return {
    committed: committedAt.size,
    writeUnitsEach: app.usage.writeUnits / 200,
    mostListed,
    extraRuns: extraRuns(),
  };
}

/** One message in five updates the same item: 200 a second, where the item can take 66. */
export async function hotItem() {
  const hot = {
    Update: {
      TableName: 'Totals',
      Key: { id: 'all' },
      UpdateExpression: 'ADD n :n',
      ExpressionAttributeValues: { ':n': 1 },
    },
  };
  const act = (name, tx) => name.startsWith('hot') && tx.write(hot);
  const { app, send, steadily, committedAt, longestWaitMs, extraRuns } = crowd({ act, pollers: Infinity });
  await steadily(100, 5 * SECOND, async (round) => {
    for (let index = 0; index < 10; index++) await send(`${index % 5 === 0 ? 'hot' : 'cold'}-${round}-${index}`);
  });
  await app.settle();
  return {
    committed: committedAt.size,
    countedAttempts: app.eventsOf('Transaction Aborted').length,
    longestColdWaitSeconds: longestWaitMs(/^cold/) / SECOND,
    longestHotWaitSeconds: longestWaitMs(/^hot/) / SECOND,
    extraRunsEachHot: extraRuns() / 1000,
    writeUnitsEach: app.usage.writeUnits / committedAt.size,
  };
}

export async function blockedSends() {
  const to = { url: 'https://sqs.invalid/0/Late.fifo' };
  const { app, send } = crowd({ fifo: true, act: (name, tx) => void tx.send(name, { to: to.url }) });
  const readsFor = async (name) => {
    const before = app.usage.readUnits;
    await send(name, 'A');
    await app.advance(SECOND);
    return app.usage.readUnits - before;
  };
  app.ports.queues.add(to);
  const readUnitsBefore = await readsFor('before');
  app.ports.queues.remove(to);
  for (const name of ['refused', 'behind']) await readsFor(name);
  app.ports.queues.add(to);
  await app.operator.replay({ all: true });
  await app.settle();
  const expires = app.ports.store.rows().find(({ key }) => key.pk === 'conversation#A').expiresAt !== undefined;
  return {
    expires,
    readUnitsBefore,
    readUnitsAfter: await readsFor('after'),
    sent: app.ports.queues.messages(to).length,
  };
}

/** With `everyCopy`, the dead queue starts with a copy of every message, as release 0.1.0 left it. */
export async function eraseAmongDead(count = 10_000, everyCopy = false) {
  const act = () => {
    throw new NonRetryableError('No.');
  };
  const { app, send } = crowd({ act, handlerMs: 0, batchSize: 100, latency: false });
  const { queues, clock } = app.ports;
  const depth = queues.depth;
  if (everyCopy) queues.depth = async () => ({ visible: 0, delayed: 0, inFlight: 0 });
  const ids = [];
  for (let index = 0; index < count; index++) {
    ids.push(await send(`m-${index}`));
    if (index % 100 === 99) await app.advance(1);
  }
  await app.settle();
  queues.depth = depth;

  async function callsOfRound() {
    const meter = new UsageMeter();
    await Promise.all([supervise(portsOver(app.ports, meter.network), clock.now() + MINUTE), app.advance(MINUTE)]);
    return meter.usage.calls;
  }
  await callsOfRound();
  const target = everyCopy ? headerOf(app.deadQueue.at(-1)).copyOf : ids[1500];
  const before = app.usage.calls;
  await app.operator.discard(target, { reason: 'Personal data.', erase: true });
  const callsToRemove = app.usage.calls - before + (await callsOfRound());
  return {
    copies: app.deadQueue.length,
    bodyIsGone: !app.deadQueue.some((copy) => headerOf(copy).copyOf === target),
    callsToRemove,
    idleCalls: await callsOfRound(),
  };
}
