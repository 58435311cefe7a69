// Each principal's real code over the real AWS adapters, each through a proxy that records its calls.
import { NonRetryableError } from 'sqs-antidote';
import { createClient } from 'sqs-antidote/client';
import { createOperator } from 'sqs-antidote/operator';
import { findDeployment } from '../../../shared/aws/discovery.ts';
import { awsPorts } from '../../../shared/aws/ports.ts';
import { HOUR, MINUTE } from '../../../shared/core/model/settings.ts';
import { exceptionClassesFrom, playExceptionClass } from '../../../shared/player/exception-class.ts';
import { handlersFrom } from '../../../shared/player/handlers.ts';
import { playBatch } from '../../../shared/player/player.ts';
import { supervise } from '../../../shared/supervisor/supervisor.ts';
import { wiretap } from './wiretap.ts';

export const PRINCIPALS = ['player', 'exceptionClass', 'supervisor', 'client', 'recovery', 'inspector', 'operator'];

/** Enough to put a payload in S3. */
export const LARGE = 'x'.repeat(40_000);

async function act({ failures = 0, reject, read, step, write, sends = [], publications = [], timers = [] }, tx) {
  if (step) await tx.once(step, () => 'done');
  if (read) await tx.get({ TableName: read, Key: { account: 'only read' } });
  if (reject) throw new NonRetryableError('Rejected.');
  if (tx.attempt <= failures) throw new Error('Failed.');
  for (const { to, large } of sends) tx.send(JSON.stringify({ padding: large && LARGE }), { to });
  for (const publication of publications) tx.publish(publication);
  for (const { delay, cancel } of timers) {
    if (cancel) tx.cancel(cancel);
    else tx.send('{}', { delay });
  }
  if (!write) return;
  const Update = { TableName: write, Key: { account: tx.id }, ExpressionAttributeValues: { ':one': 1 } };
  tx.write({ Update: { ...Update, UpdateExpression: 'ADD cents :one' } });
}

const handlers = handlersFrom({ onMessage: ({ body }, tx) => act(JSON.parse(body), tx) });
/** Its puts are all to one item, which it learns only by asking the table for its key. */
export const GROUPING = handlersFrom({
  groupCommit: true,
  onMessage: (_, tx) => tx.write({ Put: { TableName: 'AuditedLedger', Item: { last: tx.id, account: 'shared' } } }),
});
const classes = exceptionClassesFrom({
  onMessage: ({ body }, tx) => act(JSON.parse(body).compensation ?? { reject: true }, tx),
});

const invocationOf = (ms: number) => ({ deadline: Date.now() + ms });

export async function assembleCast() {
  const application = 'Audited';
  // Only the supervisor's own environment names the player.
  const deployment = { ...(await findDeployment(application)), playerFunction: 'AuditedPlayer' };
  const taps = Object.fromEntries(await Promise.all(PRINCIPALS.map(async (name) => [name, await wiretap()])));
  const portsOf = (name) => ({ ...awsPorts(deployment, taps[name].config), monitor: { log() {}, metrics() {} } });
  const [player, exceptionClass, supervisor] = PRINCIPALS.slice(0, 3).map(portsOf);
  /** For what AWS or the test itself does. */
  const backstage = awsPorts(deployment, { requestTimeoutMs: MINUTE });

  async function invoke(request) {
    // The deployed function is idle, and its real code runs here.
    await player.exceptionClass.invoke(request);
    return playExceptionClass(exceptionClass, classes, request, invocationOf(MINUTE));
  }

  const verbsUsed = new Set<string>();
  const operator = createOperator({ application, ...taps.operator.config });

  return {
    deployment,
    taps,
    backstage,
    verbs: Object.keys(operator),
    verbsUsed,
    client: createClient({ application, ...taps.client.config }),
    recovery: createOperator({ application, ...taps.recovery.config }),
    inspector: createOperator({ application, ...taps.inspector.config }),
    operator: new Proxy(operator, { get: (target, verb: string) => verbsUsed.add(verb) && target[verb] }),
    observer: createOperator({ application }),

    /** One poll of a mapping. The player's sends fail where `stranded` says so of their queue, and no redelivery follows. */
    async play(queue, { timeoutMs = MINUTE, stranded = undefined, code = handlers } = {}) {
      const deliveries = await backstage.queues.receive(queue, HOUR);
      const ports = { ...player, exceptionClass: { invoke }, ...(stranded && failing(player, stranded)) };
      const left = await playBatch(ports, code, deliveries, invocationOf(timeoutMs));
      await backstage.queues.delete(
        queue,
        deliveries.filter((delivery) => stranded || !left.includes(delivery)),
      );
      return deliveries.length;
    },

    /** A round of the supervisor, by default late enough that all unfinished work is overdue. */
    supervise(laterMs = 10 * MINUTE) {
      const clock = { ...supervisor.clock, now: () => Date.now() + laterMs };
      return supervise({ ...supervisor, clock }, clock.now() + MINUTE);
    },
  };
}

function failing({ queues, bus, publisher }, fails) {
  const result = { status: 'failed', reason: { name: 'Staged', message: 'The test did this.' } };
  const send = async (queue, entries) => (fails(queue) ? entries.map(() => result) : queues.send(queue, entries));
  const publish = async (service, target, entries) =>
    fails(target) ? entries.map(() => result) : publisher.publish(service, target, entries);
  const announce = async (events) => (fails('bus') ? events.map(() => result) : bus.publish(events));
  return { queues: { ...queues, send }, bus: { publish: announce }, publisher: { publish } };
}
