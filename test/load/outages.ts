import { seededChance } from '../../shared/memory/chance.ts';
import { crowd, MINUTE, SECOND, times } from './crowd.ts';

const fetchFailed = () =>
  new TypeError('fetch failed', {
    cause: Object.assign(new Error('connect ECONNREFUSED 127.0.0.1:443'), { code: 'ECONNREFUSED' }),
  });

/** The write units of one message that fails so many attempts, among none other. */
export async function costOfFailing(attempts = 18) {
  const act = (_, tx) => {
    if (tx.attempt <= attempts) throw fetchFailed();
  };
  const { app, runs } = crowd({ act });
  // An id of SQS's own length, and a role's sender id, since a record must fit in one write unit.
  app.ports.queues.sender = 'AROAEXAMPLEEXAMPLE123:Shop-CheckoutApiHandler5F2A9C1B-k3Jd8sLq0PzX';
  await app.send('m '.padEnd(300, 'x'), { id: '3f0c1b9e-7a52-4d68-9c1e-b2a47d5e8f60' });
  await app.settle();
  return { runs: runs.length, writeUnits: app.usage.writeUnits };
}

/** A dependency is down for three hours, while 1,800 messages arrive. */
export async function outage({ conversations = 0, circuitBreaker = true } = {}) {
  let [down, callsWhileDown] = [true, 0];
  const act = () => {
    if (!down) return;
    callsWhileDown++;
    throw fetchFailed();
  };
  const { app, send, steadily, committedAt } = crowd({ act, circuitBreaker, fifo: conversations > 0 });
  await steadily(1 / 6, 180 * MINUTE, (index) =>
    send(`m-${index}`, conversations ? `G${index % conversations}` : undefined),
  );
  down = false;
  const mendedAt = app.elapsedMs;
  await app.settle();
  const order = [...committedAt.keys()].map((name) => Number(name.slice(2)));
  const last = new Map();
  return {
    committed: committedAt.size,
    dead: app.eventsOf('Message Dead Lettered').length,
    callsWhileDown,
    writeUnitsEach: app.usage.writeUnits / 1800,
    secondsToRecover: (Math.max(...committedAt.values()) - mendedAt) / SECOND,
    openings: app.eventsOf('Circuit Opened').length,
    closings: app.eventsOf('Circuit Closed').length,
    outOfOrder: conversations
      ? order.filter(
          (index) => (last.get(index % conversations) ?? -1) > index || !last.set(index % conversations, index),
        ).length
      : 0,
  };
}

/** 1,000 messages that always fail, and then healthy ones at one a second. */
export async function poisonFlood() {
  const act = (name) => {
    if (name.startsWith('poison')) throw new Error('A bug.');
  };
  const { app, send, steadily, longestWaitMs } = crowd({ act, circuitBreaker: true });
  await steadily(100, 10 * SECOND, (index) => send(`poison-${index}`));
  await steadily(1, 5 * MINUTE, (index) => send(`healthy-${index}`));
  await app.settle();
  return {
    longestHealthyWaitSeconds: longestWaitMs(/^healthy/) / SECOND,
    openings: app.eventsOf('Circuit Opened').length,
    deadAfter18Attempts: app.eventsOf('Message Dead Lettered').filter(({ attempt }) => attempt === 18).length,
  };
}

export async function steadyPoison(batchSize = 1) {
  const act = (name) => {
    if (name.startsWith('poison')) throw new Error('A bug.');
  };
  const { app, send, steadily } = crowd({ act, circuitBreaker: true, batchSize, pollers: 300 });
  const { random } = seededChance(3);
  const next = (index) => send(`${random() < 0.3 ? 'poison' : 'healthy'}-${index}`);
  // A burst meets many new processes at once, and a trickle meets one.
  await Promise.all(times(300, next));
  await steadily(2, 10 * MINUTE, (index) => next(300 + index));
  return { openings: app.eventsOf('Circuit Opened').length };
}
