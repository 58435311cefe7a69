import { NonRetryableError, RetryAfterError } from '../../shared/core/model/errors.ts';
import { sleep } from '../../shared/engine/retries.ts';
import { exceptionClassesFrom } from '../../shared/player/exception-class.ts';
import { handlersFrom } from '../../shared/player/handlers.ts';

export const sinkOf = ({ fifo }) => ({ url: `https://sqs.invalid/0/Sink${fifo ? '.fifo' : ''}` });
/** A queue that does not exist at first. */
export const lateQueueOf = ({ fifo }) => ({ url: `https://sqs.invalid/0/Late${fifo ? '.fifo' : ''}` });
export const PADDING = 'x'.repeat(33_000);

/** A body starts with its message's name. */
export const nameIn = (body) => body.split(' ', 1)[0];

const entry = (Item) => ({ Put: { TableName: 'Ledger', Item } });

export const judge = ({ Put }) => ({ badWrite: 'refused', failCondition: 'condition' })[Put?.Item.behaviour];

/** The user's code, as one process runs it. It does what the schedule says, and tells the oracle. */
export function codeIn(process, sim) {
  const { schedule, oracle } = sim;

  async function act(name, behaviour) {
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
    if (behaviour === 'reject') throw new NonRetryableError('no');
  }

  /** A wait that does not count would be asked for again for 14 days, so each message asks once. */
  function once(spec, behaviour) {
    if (behaviour !== 'defer') return behaviour;
    if (sim.deferred.has(spec)) return 'throw';
    sim.deferred.add(spec);
    return behaviour;
  }

  async function play(outcome, behaviourOf, message, tx) {
    const name = nameIn(message.body);
    const spec = sim.specs.get(name);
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
    for (const [index, kind] of spec.sends.entries()) {
      const to = (kind === 'late' ? lateQueueOf : sinkOf)(schedule).url;
      tx.send(`${name}/${index} ${kind === 'large' ? PADDING : ''}`, { to });
    }
    tx.write(entry({ name, outcome, behaviour, before }));
    await act(name, behaviour).finally(ended);
  }

  async function beforeMove(message) {
    await act(nameIn(message.body), sim.healed ? 'ok' : schedule.beforeMove);
    return { body: oracle.allowEdit(message.body) };
  }

  return {
    handlers: handlersFrom({
      onMessage: (message, tx) =>
        play('committed', ({ script }) => script[Math.min(tx.attempt, script.length) - 1], message, tx),
      idempotencyKey: schedule.idempotencyKey ? ({ body }) => nameIn(body) : undefined,
      beforeMove: schedule.beforeMove === 'none' ? undefined : beforeMove,
      onConversationEnded: ({ conversation }, tx) => tx.write(entry({ ended: conversation })),
    }),
    classes: exceptionClassesFrom({
      onMessage: (message, tx) => play('compensated', ({ compensation }) => compensation, message, tx),
    }),
  };
}
