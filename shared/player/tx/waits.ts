import type { Clock } from '../../ports.ts';
import type { HandlerRunner } from '../handler-runner.ts';

/** A call that takes longer has met a fault or throttling. */
const SLOW_CALL_MS = 250;

/** The share of a handler's time that slow calls must have taken, for its timeout to be their fault. */
const SHARE_OF_TIMEOUT = 0.25;

/** One attempt's waits for our own calls to DynamoDB, which use up the handler's time. */
export class Waits {
  readonly #runner: HandlerRunner;
  readonly #clock: Clock;
  readonly #calls: { readonly from: number; until?: number }[] = [];

  constructor(runner: HandlerRunner, clock: Clock) {
    this.#runner = runner;
    this.#clock = clock;
  }

  async for<T>(answer: Promise<T>): Promise<T> {
    const call = { from: this.#clock.now() };
    this.#calls.push(call);
    try {
      return await this.#runner.waitFor(answer);
    } finally {
      Object.assign(call, { until: this.#clock.now() });
    }
  }

  /** A handler that only makes too many quick calls has caused its timeout itself. */
  haveCaused(timeoutMs: number): boolean {
    let [slowMs, countedUntil] = [0, -Infinity];
    for (const { from, until = this.#clock.now() } of this.#calls) {
      if (until - from <= SLOW_CALL_MS || until <= countedUntil) continue;
      slowMs += until - Math.max(from, countedUntil);
      countedUntil = until;
    }
    return slowMs >= SHARE_OF_TIMEOUT * timeoutMs;
  }
}
