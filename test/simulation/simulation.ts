import { OrderRefusedError } from '../../shared/core/model/errors.ts';
import { DAY } from '../../shared/core/model/settings.ts';
import { sleep } from '../../shared/engine/retries.ts';
import { seededChance } from '../../shared/memory/chance.ts';
import { memoryPorts } from '../../shared/memory/ports.ts';
import { withLatency } from '../../shared/testing/latency.ts';
import { settingsFor } from '../../shared/testing/settings.ts';
import { judge } from './application.ts';
import { CellTables } from './cells.ts';
import { createDestinations, stopRefusing } from './destinations.ts';
import { UnreliableLambdas } from './lambdas.ts';
import { giveCommand, runVerb } from './operator.ts';
import { Oracle } from './oracle/oracle.ts';
import { produceMessage, produceTimer } from './producer.ts';

const FAULTS_END_MS = 300_000;
const MAX_STEPS = 1_000_000;

/** Plays one schedule to its end, and throws if a promise was broken on the way. */
export async function simulate(schedule) {
  const sim = new Simulation(schedule);
  await sim.runUntilIdle();
  sim.oracle.checkWhenIdle();
  const { crashPoints } = sim;
  await sim.fixAndReplay();
  sim.oracle.checkWhenIdle();
  await sim.oracle.checkAllEnded();
  return { seen: sim.oracle.seen, messages: sim.oracle.messages, crashPoints };
}

class Simulation {
  /** Whether the faults have stopped, and every handler succeeds. */
  fixed = false;
  /** The process whose call is being served. */
  caller;
  /** What the schedule says of each message, by its name. */
  specs;
  /** The specs of the messages that have asked for an uncounted wait. */
  deferred = new Set();
  /** Counts the moments at which a process could have died, so that a test can pick each in turn. */
  crashPoints = 0;
  #startedAt;
  #lambdas;
  #failure;

  constructor(schedule) {
    const { seed, messages, crowded } = schedule;
    this.schedule = schedule;
    this.specs = new Map(messages.map((spec, index) => [`m${index}`, spec]));
    this.random = seededChance(seed + 1).random;
    this.ports = memoryPorts(settingsOf(schedule), {
      seed,
      judge,
      tables: messages.some(({ reads, writes }) => reads || writes) ? new CellTables() : undefined,
      exceptionClass: { invoke: (request) => this.#lambdas.invokeExceptionClass(request) },
      pageSize: crowded ? 100 : 3,
    });
    this.ports.mappings.changeMs = seed % 2 ? 0 : 5000;
    createDestinations(this.ports, schedule);
    this.oracle = new Oracle(this);
    this.network = crowded
      ? withLatency(this.ports, ({ perform }) => perform())
      : (call) => this.#withRandomDelay(call);
    this.#startedAt = this.ports.clock.now();
    this.#lambdas = new UnreliableLambdas(this);
    this.#plan(schedule);
  }

  /** Draws whether a fault happens now. */
  injects(fault) {
    if (fault === 'crash' && ++this.crashPoints === this.schedule.faults.crashAt) return true;
    const rate = this.schedule.faults[fault];
    return rate > 0 && !this.fixed && this.#elapsedMs < FAULTS_END_MS && this.random() < rate;
  }

  /** Whether something that every handler needs is down. */
  isDependencyDown() {
    const [from, to] = this.schedule.dependencyOutage ?? [];
    return this.#elapsedMs >= from && this.#elapsedMs < to;
  }

  isPortDown(port) {
    const { outage } = this.schedule.faults;
    if (this.fixed || outage?.port !== port) return false;
    return this.#elapsedMs >= outage.from && this.#elapsedMs < outage.from + outage.ms;
  }

  async runUntilIdle() {
    const { clock } = this.ports;
    let hasAdvanced = false;
    for (let steps = 0; steps < MAX_STEPS; steps++) {
      if (this.#failure) throw this.#failure;
      const started = this.#lambdas.start();
      for (const invocation of started) this.watch(invocation);
      // Otherwise the last step has just let everything settle.
      if (started.length > 0 || !hasAdvanced) await clock.advance(0);
      const nextAt = Math.min(this.#lambdas.nextWorkAt(false), clock.nextTimerAt ?? Infinity);
      // Anything further off is the end of a retention period, or the backoff of a queue that is off.
      if (nextAt > clock.now() + DAY) return;
      hasAdvanced = nextAt > clock.now();
      if (hasAdvanced) await clock.advance(nextAt - clock.now());
    }
    throw new Error('The system never becomes idle.');
  }

  /** Fixes every handler, and has an operator bring back whatever is dead or stopped. */
  async fixAndReplay() {
    this.fixed = true;
    stopRefusing(this.ports, this.schedule);
    runVerb(this, 'enable');
    runVerb(this, 'close');
    await this.runUntilIdle();
    for (const item of this.ports.store.items()) if (item.status === 'dead') runVerb(this, 'replay', item);
    await this.runUntilIdle();
  }

  /** Injected faults and refused commands may surface. Any other error is a bug. */
  watch(work) {
    work.catch((error) => {
      this.oracle.sawError(error);
      const isRefusedCommand = error instanceof OrderRefusedError || error.name.startsWith('Unknown');
      const isInjected = error.name === 'InfrastructureError' || /^\w+\.\w+ failed$/.test(error.message);
      if (!isRefusedCommand && !isInjected) this.#failure = error;
    });
  }

  get #elapsedMs() {
    return this.ports.clock.now() - this.#startedAt;
  }

  #plan({ refusalsEndAt, clientTimer, commands }) {
    const { clock } = this.ports;
    if (refusalsEndAt !== undefined) clock.after(refusalsEndAt, () => stopRefusing(this.ports, this.schedule));
    for (const [name, spec] of this.specs) clock.after(spec.at, () => produceMessage(this, name, spec));
    if (clientTimer) clock.after(clientTimer.at, () => produceTimer(this, clientTimer));
    for (const command of commands) clock.after(command.at, () => giveCommand(this, command));
  }

  async #withRandomDelay({ perform }) {
    await sleep(this.ports.clock, 1 + Math.floor(this.random() * 30));
    return perform();
  }
}

function settingsOf({ fifo, concurrency, retry, disableQueue, circuitBreaker, crowded, exceptionClass }) {
  const options = {
    fifo,
    concurrency,
    poisonMessages: disableQueue ? 'disable-queue' : 'retry',
    latency: true,
    circuitBreaker: circuitBreaker && { failures: crowded ? 10 : 2, maxOpenMs: 400_000 },
    handlerTimeoutMs: 5000,
    retry: { ...retry, delaysMs: [20_000, 960_000] },
  };
  return { ...settingsFor(options, exceptionClass), playerTimeoutMs: 15_000, commitReserveMs: 2000, indexShards: 1 };
}
