import pLimit, { type LimitFunction } from 'p-limit';
import type { Clock, Ports } from '../ports.ts';

export type Performance<T> =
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
const GHOSTS = new WeakMap<Ports, Set<Promise<unknown>>>();

/** Runs user code within one invocation: so many at a time, each against a timeout, and suspects alone. */
export class Stage {
  /** Waits for one of the invocation's handler slots. */
  readonly withSlot: LimitFunction;
  /** For messages that compete for one item. Side by side, each would spoil every other's next run. */
  readonly inTurn = pLimit(1);
  readonly #clock: Clock;
  readonly #ghosts: Set<Promise<unknown>>;
  #running = 0;
  readonly #onLull = new Set<() => void>();
  #activeLanes = 0;
  readonly #soloQueue: (() => void)[] = [];

  constructor(ports: Ports) {
    this.#clock = ports.clock;
    this.#ghosts = GHOSTS.get(ports) ?? new Set();
    this.withSlot = pLimit(ports.settings.concurrency);
    GHOSTS.set(ports, this.#ghosts);
  }

  /** Whether a handler that timed out is still running in this process, so that nothing is really alone. */
  get haunted(): boolean {
    return this.#ghosts.size > 0;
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

  async perform<T>(timeoutMs: number, code: (signal: () => AbortSignal) => Promise<T>): Promise<Performance<T>> {
    // Most handlers never ask for the signal, and Node makes it only when they do.
    const controller = new AbortController();
    const busyBefore = this.#clock.busyMs();
    let cancel = () => {};
    this.#running++;
    const performance = await new Promise<Performance<T>>((resolve) => {
      cancel = this.#clock.after(timeoutMs, () => {
        const thrown = new HandlerTimeoutError(`The handler did not finish within ${timeoutMs} ms.`);
        this.#ghosts.add(running);
        void running.then(() => this.#ghosts.delete(running));
        resolve({ status: 'timed-out', thrown, stalled: this.#clock.busyMs() - busyBefore > STALL_SHARE * timeoutMs });
        controller.abort(thrown);
      });
      const running = code(() => controller.signal).then(
        (value) => resolve({ status: 'returned', value }),
        (thrown: unknown) => resolve({ status: 'threw', thrown }),
      );
    });
    cancel();
    if (--this.#running === 0) for (const check of this.#onLull) this.#clock.after(0, check);
    return performance;
  }

  /** Calls back as soon as no handler is running, or after a short wait if one still is. */
  afterLull(callback: () => void): void {
    let cancel: (() => void) | undefined;
    const fire = () => {
      cancel?.();
      if (this.#onLull.delete(check)) callback();
    };
    const check = () => {
      if (this.#running === 0) fire();
      else if (this.#onLull.has(check)) cancel ??= this.#clock.after(LINGER_MS, fire);
    };
    this.#onLull.add(check);
    this.#clock.after(0, check);
  }
}
