import pLimit, { type LimitFunction } from 'p-limit';
import { chunked } from '../core/model/chunked.ts';
import { SQS } from '../core/model/limits.ts';
import type { Rung } from '../core/model/settings.ts';
import { defaultVisibilityMs, MINUTE, timeoutsWithin } from '../core/model/settings.ts';
import { sleep } from '../engine/retries.ts';
import type { MemoryPorts } from '../memory/ports.ts';
import { MAX_VISIBILITY_MS } from '../memory/queues.ts';
import type { ExceptionClasses } from '../player/exception-class.ts';
import { playExceptionClass } from '../player/exception-class.ts';
import type { Handlers } from '../player/handlers.ts';
import { playBatch } from '../player/player.ts';
import type { CompensationRequest, CompensationResult, Delivery } from '../ports.ts';
import { supervise } from '../supervisor/supervisor.ts';
import { LATENCY_MS } from './latency.ts';
import type { Process } from './process.ts';
import { SupervisorSchedule } from './supervisor-schedule.ts';

/** The user's code, its processes and how it is polled. The kit and the fault simulation each have their own. */
export interface Platform<P extends Process> {
  newProcess(): P;
  handlersIn(process: P): Handlers;
  exceptionClassesIn(process: P): ExceptionClasses;
  /** How many invocations at a time each queue gets. */
  readonly pollers: (rung: Rung) => number;
  readonly batchSize: number;
  /** Whether Lambda's own calls take time, and it receives one batch more than it has pollers for. */
  readonly latency: boolean;
}

const SUPERVISOR_TIMEOUT_MS = MINUTE;

const DIED: CompensationResult = {
  status: 'failed',
  reason: { name: 'Runtime.ExitError', message: 'The process died.' },
};

/** What AWS does for one application: it feeds the player from the queues, and invokes the other functions. */
export class Lambdas<P extends Process = Process> {
  readonly #ports: MemoryPorts;
  readonly #platform: Platform<P>;
  readonly #schedule: SupervisorSchedule;
  /** By queue: the limit that a throttled batch waits for, and how many batches have been received and not ended. */
  readonly #pollers: Map<Rung, { readonly limit: LimitFunction; batches: number }>;
  /** The player's idle processes. Lambda uses a warm one when it can. */
  readonly #warm: P[] = [];

  constructor(ports: MemoryPorts, platform: Platform<P>) {
    this.#ports = ports;
    this.#platform = platform;
    this.#schedule = new SupervisorSchedule(ports);
    const rungs = ['input' as const, ...ports.settings.ladder.retryQueues.map(({ queue }) => queue)];
    this.#pollers = new Map(rungs.map((rung) => [rung, { limit: pLimit(platform.pollers(rung)), batches: 0 }]));
  }

  /** When there is next something to do. The end of a retention period counts only if `expiries` is set. */
  nextWorkAt(expiries: boolean): number {
    let first = this.#schedule.nextRoundAt(expiries);
    for (const rung of this.#pollers.keys()) first = Math.min(first, this.#nextPollAt(rung));
    return first;
  }

  /** Starts every invocation that is due now. */
  start(): Promise<unknown>[] {
    const now = this.#ports.clock.now();
    const started: Promise<unknown>[] = [];
    for (const [rung, pollers] of this.#pollers) {
      if (this.#nextPollAt(rung) > now) continue;
      pollers.batches++;
      started.push(this.#poll(rung, pollers.limit).finally(() => pollers.batches--));
    }
    if (this.#schedule.nextRoundAt(true) <= now) started.push(this.supervise());
    return started;
  }

  supervise(): Promise<unknown> {
    this.#schedule.noteRound();
    const process = this.#platform.newProcess();
    return process.run(SUPERVISOR_TIMEOUT_MS, ({ deadline }) => supervise(process.ports, deadline));
  }

  async invokeExceptionClass(request: CompensationRequest): Promise<CompensationResult> {
    const { settings } = this.#ports;
    const { timeoutMs = 0 } = settings.exceptionClass ?? {};
    const process = this.#platform.newProcess();
    const ports = { ...process.ports, settings: { ...settings, ...timeoutsWithin(timeoutMs) } };
    const classes = this.#platform.exceptionClassesIn(process);
    return (
      (await process.run(timeoutMs, (invocation) => playExceptionClass(ports, classes, request, invocation))) ?? DIED
    );
  }

  protected receive(rung: Rung, max = this.#platform.batchSize): Promise<Delivery[]> {
    return this.#ports.queues.receive(rung, this.#visibilityOf(rung), max);
  }

  protected async invokePlayer(deliveries: readonly Delivery[]): Promise<void> {
    let process = this.#warm.pop();
    while (process?.dead) process = this.#warm.pop();
    process ??= this.#platform.newProcess();

    const { ports } = process;
    const handlers = this.#platform.handlersIn(process);
    const returned = await process.run(ports.settings.playerTimeoutMs, (invocation) =>
      playBatch(ports, handlers, deliveries, invocation),
    );
    if (!returned) return;
    this.#warm.push(process);
    const left = new Set(returned);
    await this.acknowledge(deliveries.filter((delivery) => !left.has(delivery)));
  }

  protected async acknowledge(deliveries: readonly Delivery[]): Promise<void> {
    const [first] = deliveries;
    if (!first) return;
    if (this.#platform.latency) await sleep(this.#ports.clock, LATENCY_MS.call);
    for (const some of chunked(deliveries, SQS.maxBatch)) await this.#ports.queues.delete(first.queue, some);
  }

  async #poll(rung: Rung, limit: LimitFunction): Promise<void> {
    const { clock, settings } = this.#ports;
    const deliveries = await this.receive(rung);
    if (deliveries.length === 0) return;
    const startBy = clock.now() + this.#visibilityOf(rung) - settings.playerTimeoutMs;
    await limit(async () => {
      if (this.#platform.latency) await sleep(clock, LATENCY_MS.call);
      // Lambda gives a throttled batch up when it could no longer end before its messages come back.
      if (clock.now() <= startBy) await this.invokePlayer(deliveries);
    });
  }

  #nextPollAt(rung: Rung): number {
    const { queues, mappings } = this.#ports;
    const maxBatches = this.#platform.pollers(rung) + Number(this.#platform.latency);
    const isPolling = (this.#pollers.get(rung)?.batches ?? 0) < maxBatches && mappings.polls(rung);
    return (isPolling ? queues.nextVisibleAt(rung) : undefined) ?? Infinity;
  }

  #visibilityOf(rung: Rung): number {
    const { ladder, playerTimeoutMs } = this.#ports.settings;
    const delayMs = ladder.retryQueues.find(({ queue }) => queue === rung)?.delayMs ?? 0;
    return Math.min(defaultVisibilityMs(playerTimeoutMs) + Math.min(delayMs, SQS.maxDelayMs), MAX_VISIBILITY_MS);
  }
}
