import { NonRetryableError, RetryAfterError } from '../../shared/core/model/errors.ts';
import { sleep } from '../../shared/engine/retries.ts';
import { exceptionClassesFrom } from '../../shared/player/exception-class.ts';
import { handlersFrom } from '../../shared/player/handlers.ts';
import { cellAt, cellWrite } from './cells.ts';
import { stageSend } from './destinations.ts';

/** The table in which each transaction notes what it did, for the oracle to read when it commits. */
export const LEDGER = 'Ledger';

/** A body starts with its message's name. */
const nameIn = (body) => body.split(' ', 1)[0];

/** A timer's body also says what its first attempt does. */
export const timerBody = (name, { behaviour }) => `${name} timer ${behaviour}`;

export const succeeds = (behaviour) => behaviour === 'ok' || behaviour === 'slow';

const ledgerEntry = (of, facts) => ({ Put: { TableName: LEDGER, Item: { of, ...facts } } });

/** Has the table fail the ledger entry of a run whose behaviour asks for that. */
export const judge = ({ Put }) => ({ badWrite: 'refused', failCondition: 'condition' })[Put?.Item.behaviour];

/** The user's code, as one process runs it. It does what the schedule says, and tells the oracle. */
export class UserCode {
  #process;
  #sim;

  constructor(process, sim) {
    this.#process = process;
    this.#sim = sim;
  }

  handlers() {
    const { groupCommit, idempotencyKey, beforeMove } = this.#sim.schedule;
    return handlersFrom({
      onMessage: (message, tx) => this.#play('committed', message, tx),
      groupCommit,
      idempotencyKey: idempotencyKey ? ({ body }) => nameIn(body) : undefined,
      beforeMove: beforeMove === 'none' ? undefined : (message) => this.#beforeMove(message),
      onConversationEnded: ({ conversation }, tx) => tx.write(ledgerEntry('onConversationEnded', { conversation })),
    });
  }

  exceptionClasses() {
    const { finalClientRetry } = this.#sim.schedule;
    return exceptionClassesFrom({
      onMessage: (message, tx) => this.#play('compensated', message, tx),
      finalClientRetry: finalClientRetry ? (failure, tx) => this.#finalClientRetry(failure, tx) : undefined,
    });
  }

  /** `outcome` is what the message will be if this run commits. */
  async #play(outcome, message, tx) {
    const { schedule, oracle, specs } = this.#sim;
    const name = nameIn(message.body);
    const spec = specs.get(name);
    if (!spec) return this.#playTimer(message, tx);
    const attempt = outcome === 'committed' ? tx.attempt : undefined;
    const behaviour = this.#behaviourOf(spec, attempt);
    const ended = oracle.sawRun(name, message, behaviour, attempt);

    const stateBefore = schedule.fifo ? (tx.conversation.state ?? []) : undefined;
    if (stateBefore) tx.conversation.state = [...stateBefore, name];
    if (stateBefore && spec.endsConversation) tx.conversation.end();
    if (spec.touchesSharedItem) tx.write({ Delete: { TableName: 'Shared', Key: { id: 'one' } } });
    const sent = spec.sends.map((kind, index) => stageSend(tx, kind, `${name}/${index}`, schedule));
    try {
      const read = await readCells(tx, spec);
      await this.#takeSteps(tx, name, spec, behaviour);
      if (spec.writes) tx.write(cellWrite(spec.writes, name));
      const timers = this.#stageTimers(tx, name, spec);
      tx.write(
        ledgerEntry('message', { name, outcome, behaviour, stateBefore, sent, read, wrote: spec.writes, ...timers }),
      );
      await this.#act(name, behaviour, read);
    } finally {
      ended();
    }
  }

  /** An exception class's run has no attempt. */
  #behaviourOf(spec, attempt) {
    const sim = this.#sim;
    if (sim.fixed) return 'ok';
    if (sim.isDependencyDown()) return 'throw';
    const behaviour = attempt ? spec.script[Math.min(attempt, spec.script.length) - 1] : spec.compensation;
    if (behaviour !== 'defer') return behaviour;
    // A wait that does not count would be asked for again for 14 days, so each message asks once.
    if (sim.deferred.has(spec)) return 'throw';
    sim.deferred.add(spec);
    return behaviour;
  }

  async #takeSteps(tx, name, { steps = [] }, behaviour) {
    for (const step of steps) {
      const crashes = behaviour === 'crash' && step === steps.at(-1);
      await this.#sim.oracle.steps.once(this.#process, tx, name, step, () => this.#act(name, crashes ? 'crash' : 'ok'));
    }
  }

  #stageTimers(tx, name, spec) {
    const { oracle, ports } = this.#sim;
    const timers = oracle.timers.all;
    const target = timers.find(({ running }) => running) ?? timers[spec.cancels % timers.length];
    const cancelled = spec.cancels === undefined ? undefined : target?.id;
    if (cancelled) tx.cancel(cancelled);
    if (!spec.timer) return { cancelled };
    const { delay } = spec.timer;
    const timer = { name: `${name}/timer`, dueAt: ports.clock.now() + delay * 1000 };
    return { cancelled, timer: { ...timer, id: tx.send(timerBody(timer.name, spec.timer), { delay }) } };
  }

  async #playTimer({ body }, tx) {
    const { oracle, fixed } = this.#sim;
    const [name, , firstBehaviour] = body.split(' ');
    const ended = oracle.timers.sawRun(tx.id);
    tx.write(ledgerEntry('timer', { timerId: tx.id }));
    await this.#act(name, fixed || tx.attempt > 1 ? 'ok' : firstBehaviour).finally(ended);
  }

  async #beforeMove({ body }) {
    const { schedule, oracle, fixed } = this.#sim;
    await this.#act(nameIn(body), fixed ? 'ok' : schedule.beforeMove);
    return { body: oracle.allowEdit(body) };
  }

  /** It writes, and tells a queue that takes everything. A send's name starts with its sender's. */
  async #finalClientRetry(failure, tx) {
    const { schedule, oracle, specs, fixed } = this.#sim;
    const { name } = oracle.sends.sawHookRun(failure, tx);
    const behaviour = fixed ? 'ok' : specs.get(name.split('/')[0]).whenRefused;
    const sent = [stageSend(tx, 'queue', `${name}/undone`, schedule)];
    tx.write(ledgerEntry('finalClientRetry', { recordId: tx.id, behaviour, sent }));
    await this.#act(name, behaviour);
  }

  async #act(name, behaviour, read = {}) {
    const { schedule, random, ports } = this.#sim;
    const process = this.#process;
    const { clock } = process.ports;
    process.running.add(name);
    await sleep(clock, behaviour === 'slow' ? 3000 : schedule.crowded ? 20 : Math.floor(random() * 20));
    if (behaviour === 'crash') await process.crash();
    // It wakes after its timeout and tries to go on, as a real one would.
    if (behaviour === 'hang') await sleep(clock, ports.settings.handlerTimeoutMs + 2000);
    process.running.delete(name);
    if (behaviour === 'throw') throw new Error('boom');
    if (behaviour === 'defer') throw new RetryAfterError('later', { retryAfter: 30, countsAsAttempt: false });
    if (behaviour === 'reject') throw new NonRetryableError(JSON.stringify(read));
  }
}

async function readCells(tx, { reads = [] }) {
  const found = await Promise.all(reads.map((cell) => tx.get(cellAt(cell))));
  return Object.fromEntries(reads.map((cell, index) => [cell, found[index]?.writer ?? null]));
}
