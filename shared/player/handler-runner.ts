import pLimit, { type LimitFunction } from 'p-limit';
import type { Clock, Ports } from '../ports.ts';

export type HandlerResult<T> =
  | { readonly status: 'returned'; readonly value: T }
  | { readonly status: 'threw'; readonly thrown: unknown }
  /** `stalled` means that the processor was kept busy, so the time may not have been this handler's. */
  | { readonly status: 'timed-out'; readonly thrown: Error; readonly stalled: boolean };

export class HandlerTimeoutError extends Error {
  override name = 'HandlerTimeoutError';
}

/** How long finished messages wait for their batch-mates before they commit without them. */
const LINGER_MS = 25;
/** Once the processor has been busy for this share of a timeout, the handler has not had its full time. */
const STALL_SHARE = 0.1;

/** Handlers that have outlived their timeout. They outlive the invocation too, as the process's ports do. */
const TIMED_OUT_HANDLERS = new WeakMap<Ports, Set<Promise<unknown>>>();

/** Runs user code within one invocation: so many at a time, each against a timeout, and suspects alone. */
export class HandlerRunner {
  /** Waits for one of the invocation's handler slots. */
  readonly withPermit: LimitFunction;
  /** For messages that compete for one item. Side by side, each would spoil every other's next run. */
  readonly oneAtATime = pLimit(1);
  readonly #clock: Clock;
  readonly #timedOutHandlers: Set<Promise<unknown>>;
  #running = 0;
  readonly #onIdle = new Set<() => void>();
  #activeLanes = 0;
  readonly #soloQueue: (() => void)[] = [];

  constructor(ports: Ports) {
    this.#clock = ports.clock;
    this.#timedOutHandlers = TIMED_OUT_HANDLERS.get(ports) ?? new Set();
    this.withPermit = pLimit(ports.settings.concurrency);
    TIMED_OUT_HANDLERS.set(ports, this.#timedOutHandlers);
  }

  /** Whether a handler that timed out is still running in this process, so that nothing is really alone. */
  get hasTimedOutHandlers(): boolean {
    return this.#timedOutHandlers.size > 0;
  }

  /** Counts a lane as active until its work is done. */
  async lane<T>(work: () => Promise<T>): Promise<T> {
    this.#activeLanes++;
    try {
      return await work();
    } finally {
      this.#stepAside();
    }
  }

  /** Resolves when the calling lane is the only active one. It stays so until it ends or asks again. */
  alone(): Promise<void> {
    return new Promise((resolve) => {
      this.#soloQueue.push(resolve);
      this.#stepAside();
    });
  }

  #stepAside(): void {
    const next = this.#activeLanes === 1 ? this.#soloQueue.shift() : undefined;
    if (next) next();
    else this.#activeLanes--;
  }

  async perform<T>(timeoutMs: number, code: (signal: () => AbortSignal) => Promise<T>): Promise<HandlerResult<T>> {
    // Most handlers never ask for the signal, and Node makes it only when they do.
    const controller = new AbortController();
    const busyBefore = this.#clock.busyMs();
    let cancel = () => {};
    this.#running++;
    const result = await new Promise<HandlerResult<T>>((resolve) => {
      cancel = this.#clock.after(timeoutMs, () => {
        const thrown = new HandlerTimeoutError(`The handler did not finish within ${timeoutMs} ms.`);
        this.#timedOutHandlers.add(running);
        void running.then(() => this.#timedOutHandlers.delete(running));
        resolve({ status: 'timed-out', thrown, stalled: this.#clock.busyMs() - busyBefore > STALL_SHARE * timeoutMs });
        controller.abort(thrown);
      });
      const running = code(() => controller.signal).then(
        (value) => resolve({ status: 'returned', value }),
        (thrown: unknown) => resolve({ status: 'threw', thrown }),
      );
    });
    cancel();
    if (--this.#running === 0) for (const check of this.#onIdle) this.#clock.after(0, check);
    return result;
  }

  /** Calls back as soon as no handler is running, or after a short wait if one still is. */
  whenIdle(callback: () => void): void {
    let cancel: (() => void) | undefined;
    const fire = () => {
      cancel?.();
      if (this.#onIdle.delete(check)) callback();
    };
    const check = () => {
      if (this.#running === 0) fire();
      else if (this.#onIdle.has(check)) cancel ??= this.#clock.after(LINGER_MS, fire);
    };
    this.#onIdle.add(check);
    this.#clock.after(0, check);
  }
}
