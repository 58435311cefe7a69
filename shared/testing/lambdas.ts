import { chunked } from '../core/model/chunked.ts';
import { SQS } from '../core/model/limits.ts';
import { MINUTE, type Rung } from '../core/model/settings.ts';
import type { MemoryPorts } from '../memory/ports.ts';
import type { Handlers } from '../player/handlers.ts';
import { playBatch } from '../player/player.ts';
import { supervise } from '../supervisor/supervisor.ts';
import { Overdue } from './overdue.ts';

/** What AWS does for one application: it feeds the player from the queues, and wakes the supervisor. */
export class Lambdas {
  readonly #ports: MemoryPorts;
  readonly #handlers: Handlers;
  readonly #batchSize: number;
  #supervisedAt = Number.NEGATIVE_INFINITY;
  #eventsSeen = 0;
  readonly #overdue: Overdue;

  constructor(ports: MemoryPorts, handlers: Handlers, batchSize: number) {
    this.#ports = ports;
    this.#handlers = handlers;
    this.#batchSize = batchSize;
    this.#overdue = new Overdue(ports.store);
  }

  /** When there is next something to do. The end of a retention period counts only if `expiries` is set. */
  nextWorkAt(expiries: boolean): number {
    const { queues } = this.#ports;
    return Math.min(
      this.#supervisorDueAt(expiries),
      ...this.#polled().map((rung) => queues.nextVisibleAt(rung) ?? Infinity),
    );
  }

  /** Starts every invocation that is due now. */
  start(): Promise<void>[] {
    const { queues, clock } = this.#ports;
    const ready = this.#polled().filter((rung) => (queues.nextVisibleAt(rung) ?? Infinity) <= clock.now());
    const invocations = ready.map((rung) => this.#play(rung));
    return this.#supervisorDueAt(true) <= clock.now() ? [...invocations, this.#supervise()] : invocations;
  }

  #polled(): Rung[] {
    const { settings, mappings } = this.#ports;
    return ['input' as const, ...settings.ladder.retryQueues.map(({ queue }) => queue)].filter((rung) =>
      mappings.polls(rung),
    );
  }

  async #play(rung: Rung): Promise<void> {
    const { queues, clock, settings } = this.#ports;
    const timeoutMs = settings.playerTimeoutMs;
    const deliveries = await queues.receive(rung, Math.min(6 * timeoutMs, 90 * MINUTE), this.#batchSize);
    const invocation = { deadline: clock.now() + timeoutMs };
    const left = new Set(await playBatch(this.#ports, this.#handlers, deliveries, invocation));
    const done = deliveries.filter((delivery) => !left.has(delivery));
    for (const some of chunked(done, SQS.maxBatch)) await queues.delete(rung, some);
  }

  async #supervise(): Promise<void> {
    const { clock, bus } = this.#ports;
    this.#supervisedAt = clock.now();
    this.#eventsSeen = bus.events.length;
    await supervise(this.#ports, clock.now() + MINUTE);
  }

  /** Rounds that would find nothing are skipped, so that a day passes as quickly as a minute. */
  #supervisorDueAt(expiries: boolean): number {
    const { bus, clock, mappings, settings } = this.#ports;
    const news = bus.events.slice(this.#eventsSeen);
    if (news.some((event) => event['detail-type'].startsWith('Queue '))) return clock.now();
    this.#eventsSeen = bus.events.length;
    if (!mappings.polls('input')) return Infinity;
    return Math.max(this.#overdue.firstAt(expiries), this.#supervisedAt + settings.graceMs);
  }
}
