import pLimit, { type LimitFunction } from 'p-limit';
import type { Clock, Ports } from '../ports.ts';

export type HandlerResult<T> =
  | { readonly status: 'returned'; readonly value: T }
  | { readonly status: 'threw'; readonly thrown: unknown }
  /** `stalled` means that the event loop was blocked, so another handler may have used up this one's time. */
  | { readonly status: 'timed-out'; readonly thrown: Error; readonly stalled: boolean };

export class HandlerTimeoutError extends Error {
  override name = 'HandlerTimeoutError';
}

/** How long finished messages wait for the rest of their batch, in order to share a transaction. */
const LINGER_MS = 25;
/** Once the event loop has been busy for this fraction of a timeout, the handler has not had its full time. */
const STALL_FRACTION = 0.1;

/** Handlers that timed out and are still running. They can outlast an invocation, so they are kept for each process. */
const TIMED_OUT_HANDLERS = new WeakMap<Ports, Set<Promise<unknown>>>();

/** Runs user code within one invocation, with a concurrency limit and a timeout. It can also run one lane alone. */
export class HandlerRunner {
  readonly #limit: LimitFunction | undefined;
  readonly #clock: Clock;
  readonly #timedOutHandlers: Set<Promise<unknown>>;
  #running = 0;
  readonly #onIdle = new Set<() => void>();
  #activeLanes = 0;
  readonly #waitingToRunAlone: (() => void)[] = [];

  /** A lane holds one permit at most, so a batch with few lanes needs no limit. */
  constructor(ports: Ports, mostLanes: number) {
    this.#clock = ports.clock;
    this.#timedOutHandlers = TIMED_OUT_HANDLERS.get(ports) ?? new Set();
    this.#limit = mostLanes > ports.settings.concurrency ? pLimit(ports.settings.concurrency) : undefined;
    TIMED_OUT_HANDLERS.set(ports, this.#timedOutHandlers);
  }

  /** Whether a handler that timed out is still running in this process, so that nothing is really alone. */
  get hasTimedOutHandlers(): boolean {
    return this.#timedOutHandlers.size > 0;
  }

  /** Resolves once fewer than `concurrency` permits are out, to the function that gives this one back. */
  permit(): Promise<() => void> | undefined {
    const limit = this.#limit;
    return limit && new Promise((grant) => void limit(() => new Promise<void>((release) => grant(release))));
  }

  /** Counts a lane as active until its work is done. */
  async lane<T>(work: () => Promise<T>): Promise<T> {
    this.#activeLanes++;
    try {
      return await work();
    } finally {
      this.#deactivateLane();
    }
  }

  /** Resolves when the calling lane is the only active one. It stays so until it ends or asks again. */
  alone(): Promise<void> {
    return new Promise((resolve) => {
      this.#waitingToRunAlone.push(resolve);
      this.#deactivateLane();
    });
  }

  #deactivateLane(): void {
    const next = this.#activeLanes === 1 ? this.#waitingToRunAlone.shift() : undefined;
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
        resolve({
          status: 'timed-out',
          thrown,
          stalled: this.#clock.busyMs() - busyBefore > STALL_FRACTION * timeoutMs,
        });
        controller.abort(thrown);
      });
      const running = code(() => controller.signal).then(
        (value) => resolve({ status: 'returned', value }),
        (thrown: unknown) => resolve({ status: 'threw', thrown }),
      );
    });
    cancel();
    this.#stopRunning();
    return result;
  }

  /** A handler that waits for one of our calls does not count as running, so that no commit lingers for it. */
  async waitFor<T>(call: Promise<T>): Promise<T> {
    this.#stopRunning();
    try {
      return await call;
    } finally {
      this.#running++;
    }
  }

  #stopRunning(): void {
    if (--this.#running <= 0) for (const check of this.#onIdle) this.#clock.after(0, check);
  }

  /** Calls back as soon as no handler is running, or after a short wait if one still is. */
  whenIdle(callback: () => void): void {
    let cancel: (() => void) | undefined;
    const fire = () => {
      cancel?.();
      if (this.#onIdle.delete(check)) callback();
    };
    const check = () => {
      if (this.#running <= 0) fire();
      else if (this.#onIdle.has(check)) cancel ??= this.#clock.after(LINGER_MS, fire);
    };
    this.#onIdle.add(check);
    this.#clock.after(0, check);
  }
}
