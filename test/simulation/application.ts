import { NonRetryableError, RetryAfterError } from '../../shared/core/model/errors.ts';
import { sleep } from '../../shared/engine/retries.ts';
import { exceptionClassesFrom } from '../../shared/player/exception-class.ts';
import { handlersFrom } from '../../shared/player/handlers.ts';
import { cellAt, cellWrite } from './cells.ts';

export const sinkOf = ({ fifo }) => ({ url: `https://sqs.invalid/0/Sink${fifo ? '.fifo' : ''}` });
/** A queue that does not exist at first. */
export const lateQueueOf = ({ fifo }) => ({ url: `https://sqs.invalid/0/Late${fifo ? '.fifo' : ''}` });
const TOPIC = 'arn:aws:sns:us-east-1:000000000000:Sink.fifo';
export const PADDING = 'x'.repeat(33_000);

/** A body starts with its message's name. */
export const nameIn = (body) => body.split(' ', 1)[0];

/** A timer's body also says what its first attempt does. */
export const timerBody = (name, { behaviour }) => `${name} timer ${behaviour}`;

const entry = (Item) => ({ Put: { TableName: 'Ledger', Item } });

export const judge = ({ Put }) => ({ badWrite: 'refused', failCondition: 'condition' })[Put?.Item.behaviour];

/** The user's code, as one process runs it. It does what the schedule says, and tells the oracle. */
export function codeIn(process, sim) {
  const { schedule, oracle } = sim;

  async function act(name, behaviour, read = {}) {
    process.running.add(name);
    await sleep(
      process.ports.clock,
      behaviour === 'slow' ? 3000 : schedule.crowded ? 20 : Math.floor(sim.random() * 20),
    );
    if (behaviour === 'crash') await process.crash();
    // It wakes after its timeout and tries to go on, as a real one would.
    if (behaviour === 'hang') await sleep(process.ports.clock, sim.world.settings.handlerTimeoutMs + 2000);
    process.running.delete(name);
    if (behaviour === 'throw') throw new Error('boom');
    if (behaviour === 'defer') throw new RetryAfterError('later', { retryAfter: 30, countsAsAttempt: false });
    if (behaviour === 'reject') throw new NonRetryableError(JSON.stringify(read));
  }

  /** A wait that does not count would be asked for again for 14 days, so each message asks once. */
  function once(spec, behaviour) {
    if (behaviour !== 'defer') return behaviour;
    if (sim.deferred.has(spec)) return 'throw';
    sim.deferred.add(spec);
    return behaviour;
  }

  function send(tx, kind, text) {
    if (kind === 'event') tx.publish({ Source: 'simulation', DetailType: text, Detail: '{}' });
    else if (kind === 'topic') tx.publish({ TopicArn: TOPIC, Message: text });
    else
      tx.send(`${text} ${kind === 'large' ? PADDING : ''}`, {
        to: (kind === 'late' ? lateQueueOf : sinkOf)(schedule).url,
      });
  }

  function stageTimers(tx, name, spec) {
    const { timers } = oracle.transactions;
    const target = timers.find(({ running }) => running) ?? timers[spec.cancels % timers.length];
    const cancelled = spec.cancels === undefined ? undefined : target?.id;
    if (cancelled) tx.cancel(cancelled);
    if (!spec.timer) return { cancelled };
    const { delay } = spec.timer;
    const timer = { name: `${name}/timer`, dueAt: sim.world.clock.now() + delay * 1000 };
    return { cancelled, timer: { ...timer, id: tx.send(timerBody(timer.name, spec.timer), { delay }) } };
  }

  async function readCells(tx, { reads = [] }) {
    const found = await Promise.all(reads.map((cell) => tx.get(cellAt(cell))));
    return Object.fromEntries(reads.map((cell, index) => [cell, found[index]?.writer ?? null]));
  }

  async function takeSteps(tx, name, { steps = [] }, behaviour) {
    for (const step of steps) {
      const crashes = behaviour === 'crash' && step === steps.at(-1);
      await oracle.transactions.step(process, tx, name, step, () => act(name, crashes ? 'crash' : 'ok'));
    }
  }

  async function ring({ body }, tx) {
    const [name, , first] = body.split(' ');
    const ended = oracle.transactions.sawRing(tx.id);
    tx.write(entry({ rang: tx.id }));
    await act(name, sim.healed || tx.attempt > 1 ? 'ok' : first).finally(ended);
  }

  async function play(outcome, behaviourOf, message, tx) {
    const name = nameIn(message.body);
    const spec = sim.specs.get(name);
    if (!spec) return ring(message, tx);
    const behaviour = sim.healed ? 'ok' : sim.isInOutage() ? 'throw' : once(spec, behaviourOf(spec));
    const ended = oracle.sawRun({
      name,
      message,
      behaviour,
      attempt: outcome === 'committed' ? tx.attempt : undefined,
    });

    const before = schedule.fifo ? (tx.conversation.state ?? []) : undefined;
    if (before) tx.conversation.state = [...before, name];
    if (before && spec.endsConversation) tx.conversation.end();
    if (spec.touchesSharedItem) tx.write({ Delete: { TableName: 'Shared', Key: { id: 'one' } } });
    for (const [index, kind] of spec.sends.entries()) send(tx, kind, `${name}/${index}`);
    try {
      const read = await readCells(tx, spec);
      await takeSteps(tx, name, spec, behaviour);
      if (spec.writes) tx.write(cellWrite(spec.writes, name));
      tx.write(entry({ name, outcome, behaviour, before, read, wrote: spec.writes, ...stageTimers(tx, name, spec) }));
      await act(name, behaviour, read);
    } finally {
      ended();
    }
  }

  async function beforeMove(message) {
    await act(nameIn(message.body), sim.healed ? 'ok' : schedule.beforeMove);
    return { body: oracle.allowEdit(message.body) };
  }

  return {
    handlers: handlersFrom({
      onMessage: (message, tx) =>
        play('committed', ({ script }) => script[Math.min(tx.attempt, script.length) - 1], message, tx),
      groupCommit: schedule.groupCommit,
      idempotencyKey: schedule.idempotencyKey ? ({ body }) => nameIn(body) : undefined,
      beforeMove: schedule.beforeMove === 'none' ? undefined : beforeMove,
      onConversationEnded: ({ conversation }, tx) => tx.write(entry({ ended: conversation })),
    }),
    classes: exceptionClassesFrom({
      onMessage: (message, tx) => play('compensated', ({ compensation }) => compensation, message, tx),
    }),
  };
}
