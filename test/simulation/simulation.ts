import { discardByCommand, editByCommand, move } from '../../shared/core/lifecycle/commands.ts';
import { attributesFrom } from '../../shared/core/message/message.ts';
import { withHeader } from '../../shared/core/message/wire.ts';
import { OrderRefusedError } from '../../shared/core/model/errors.ts';
import { Engine } from '../../shared/engine/engine.ts';
import { sleep } from '../../shared/engine/retries.ts';
import { seededChance } from '../../shared/memory/chance.ts';
import { memoryPorts } from '../../shared/memory/ports.ts';
import { closeByCommand, openByCommand } from '../../shared/operator/circuits.ts';
import { applyCommand } from '../../shared/operator/commands.ts';
import { endByCommand, reopenByCommand } from '../../shared/operator/conversations.ts';
import { showMessage } from '../../shared/operator/messages.ts';
import { disableQueue, enableQueue } from '../../shared/operator/queue.ts';
import { withLatency } from '../../shared/testing/latency.ts';
import { settingsFor } from '../../shared/testing/settings.ts';
import { judge, lateQueueOf, PADDING, sinkOf, timerBody } from './application.ts';
import { CellTables } from './cells.ts';
import { UnreliableLambdas } from './lambdas.ts';
import { Oracle } from './oracle.ts';
import { SimulatedProcess } from './process.ts';

const FAULTS_END_MS = 300_000;
const DAY = 86_400_000;
const MAX_STEPS = 1_000_000;

/** Plays one schedule to its end, and throws if a promise was broken on the way. */
export async function simulate(schedule) {
  const sim = new Simulation(schedule);
  await sim.comeToRest();
  sim.oracle.checkAtRest();
  const { crashPoints } = sim;
  await sim.healAndReplay();
  sim.oracle.checkAtRest();
  await sim.oracle.checkAllEnded();
  return { seen: sim.oracle.seen, messages: sim.oracle.messages, crashPoints };
}

/** Shows a message again and again, so that some query meets a change half way. */
async function showOften(engine, id) {
  for (let times = 0; times < 10; times++) {
    await showMessage(engine, id).catch((error) => {
      if (error.name !== 'UnknownMessageError') throw error;
    });
  }
}

class Simulation {
  healed = false;
  /** The process whose call is being served. */
  caller;
  specs = new Map();
  deferred = new Set();
  /** Counts the moments at which a process could have died, so that a test can pick each in turn. */
  crashPoints = 0;
  #lambdas;
  #failure;

  constructor(schedule) {
    const { fifo, retry, concurrency, seed } = schedule;
    const poisonMessages = schedule.disableQueue ? 'disable-queue' : 'retry';
    const options = {
      fifo,
      concurrency,
      poisonMessages,
      latency: true,
      circuitBreaker: schedule.circuitBreaker && { failures: schedule.crowded ? 10 : 2, maxOpenMs: 400_000 },
      handlerTimeoutMs: 5000,
      retry: { ...retry, delaysMs: [20_000, 960_000] },
    };
    const settings = {
      ...settingsFor(options, schedule.exceptionClass),
      playerTimeoutMs: 15_000,
      commitReserveMs: 2000,
      indexShards: 1,
    };
    const exceptionClass = { invoke: (request) => this.#lambdas.invokeExceptionClass(request) };
    this.schedule = schedule;
    this.random = seededChance(seed + 1).random;
    const tables = schedule.messages.some(({ reads, writes }) => reads || writes) ? new CellTables() : undefined;
    this.world = memoryPorts(settings, { seed, judge, tables, exceptionClass, pageSize: schedule.crowded ? 100 : 3 });
    this.world.queues.add(sinkOf(schedule));
    this.world.mappings.changeMs = seed % 2 ? 0 : 5000;
    this.startedAt = this.world.clock.now();
    this.oracle = new Oracle(this);
    this.network = schedule.crowded
      ? withLatency(this.world, ({ perform }) => perform())
      : (call) => this.#afterAWhile(call);
    this.#lambdas = new UnreliableLambdas(this);

    if (schedule.lateQueueAt !== undefined)
      this.world.clock.after(schedule.lateQueueAt, () => this.world.queues.add(lateQueueOf(schedule)));
    for (const [index, spec] of schedule.messages.entries()) this.#planSend(`m${index}`, spec);
    if (schedule.clientTimer) this.#planTimer(schedule.clientTimer);
    for (const { at, verb, target } of schedule.commands)
      this.world.clock.after(at, () => this.#giveCommand(verb, target));
  }

  get #elapsed() {
    return this.world.clock.now() - this.startedAt;
  }

  rolls(fault) {
    if (fault === 'crash' && ++this.crashPoints === this.schedule.faults.crashAt) return true;
    const rate = this.schedule.faults[fault];
    return rate > 0 && !this.healed && this.#elapsed < FAULTS_END_MS && this.random() < rate;
  }

  isInOutage() {
    const [from, to] = this.schedule.outage ?? [];
    return this.#elapsed >= from && this.#elapsed < to;
  }

  isDown(port) {
    const { outage } = this.schedule.faults;
    return (
      !this.healed && outage?.port === port && this.#elapsed >= outage.from && this.#elapsed < outage.from + outage.ms
    );
  }

  async comeToRest() {
    const { clock } = this.world;
    for (let steps = 0; steps < MAX_STEPS; steps++) {
      if (this.#failure) throw this.#failure;
      for (const invocation of this.#lambdas.start()) this.watch(invocation);
      await clock.advance(0);
      const nextAt = Math.min(this.#lambdas.nextWorkAt(false), clock.nextTimerAt ?? Infinity);
      // Anything further off is the end of a retention period, or the backoff of a queue that is off.
      if (nextAt > clock.now() + DAY) return;
      if (nextAt > clock.now()) await clock.advance(nextAt - clock.now());
    }
    throw new Error('The system does not come to rest.');
  }

  /** Mends every handler, and has an operator bring back whatever is dead or stopped. */
  async healAndReplay() {
    this.healed = true;
    this.world.queues.add(lateQueueOf(this.schedule));
    this.#asOperator((engine) => enableQueue(engine, 'operator', {}));
    this.#asOperator((engine) => closeByCommand(engine, 'onMessage', 'operator'));
    await this.comeToRest();
    for (const { id, status } of this.world.store.items()) {
      if (status === 'dead')
        this.#asOperator((engine) => applyCommand(engine, id, (current, at) => move(current, 'input', 'operator', at)));
    }
    await this.comeToRest();
  }

  #planSend(name, spec) {
    const { clock, queues, chance } = this.world;
    const { fifo, idempotencyKey } = this.schedule;
    const bare = {
      body: `${name} ${spec.large ? PADDING : ''}`,
      attributes: attributesFrom({ n: 7, b: new Uint8Array([0, 255]) }),
    };
    const payload = spec.id === 'header' ? withHeader(bare, { id: name }) : bare;
    const isNamed = idempotencyKey || spec.id === 'header';
    const send = () => {
      void queues.send('input', [
        { payload, fifo: fifo ? { group: spec.group, deduplicationId: chance.token() } : undefined },
      ]);
      return queues.lastSent('input');
    };
    this.specs.set(name, spec);
    clock.after(spec.at, () => {
      const { sqsMessageId, sender } = send();
      this.oracle.sawSend({
        name,
        id: isNamed ? name : sqsMessageId,
        payload,
        sender,
        group: fifo ? spec.group : undefined,
      });
      if (isNamed && spec.sentAgainAfter !== undefined) clock.after(spec.sentAgainAfter, send);
    });
  }

  #planTimer(timer) {
    const { clock, queues } = this.world;
    const id = 'client-timer';
    const group = this.schedule.fifo ? timer.group : undefined;
    clock.after(timer.at, () => {
      const dueAt = clock.now() + timer.delay * 1000;
      const payload = withHeader({ body: timerBody(id, timer), attributes: {} }, { id, notBefore: Math.ceil(dueAt) });
      void queues.send('input', [{ payload, fifo: group && { group, deduplicationId: id } }]);
      this.oracle.transactions.sawTimer({ id, name: id, dueAt, group });
    });
  }

  #giveCommand(verb, target) {
    const sent = this.oracle.messages[target % this.oracle.messages.length];
    if (!sent || (!sent.group && (verb === 'end' || verb === 'reopen'))) return;
    const by = 'operator';
    const onRecord = (rule) => (engine) => applyCommand(engine, sent.id, rule);
    const edited = () => ({ ...sent.payload, body: this.oracle.allowEdit(sent.payload.body) });
    const verbs = {
      show: (engine) => showOften(engine, sent.id),
      replay: onRecord((current, at) => move(current, 'input', by, at)),
      move: onRecord((current, at) => move(current, 0, by, at)),
      discard: onRecord((current, at) => discardByCommand(current, { by, reason: 'test', erase: target % 8 > 5 }, at)),
      edit: onRecord((current, at) => editByCommand(current, edited(), by, at)),
      end: (engine) => endByCommand(engine, sent.group, {}, by),
      reopen: (engine) => reopenByCommand(engine, sent.group, {}),
      open: (engine) => openByCommand(engine, 'onMessage', by),
      close: (engine) => closeByCommand(engine, 'onMessage', by),
      disable: (engine) => disableQueue(engine, by),
      enable: (engine) => enableQueue(engine, by, {}),
    };
    if (verb === 'discard') sent.mayBeDiscarded = true;
    this.#asOperator(verbs[verb]);
  }

  #asOperator(work) {
    const process = new SimulatedProcess(this);
    this.watch(process.run(60_000, () => work(new Engine(process.ports))));
  }

  /** Injected faults and refused commands may surface. Any other error is a bug. */
  watch(work) {
    work.catch((error) => {
      this.oracle.sawError(error);
      const expected = error instanceof OrderRefusedError || error.name === 'InfrastructureError';
      if (!expected && !/^Unknown/.test(error.name) && !/^\w+\.\w+ failed$/.test(error.message)) this.#failure = error;
    });
  }

  async #afterAWhile({ perform }) {
    await sleep(this.world.clock, 1 + Math.floor(this.random() * 30));
    return perform();
  }
}
