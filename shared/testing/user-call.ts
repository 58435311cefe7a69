import { AsyncLocalStorage } from 'node:async_hooks';
import { sleep } from '../engine/retries.ts';
import type { VirtualClock } from '../memory/clock.ts';
import type { Transaction } from '../player/api/transaction.ts';
import type { Process } from './process.ts';

export interface CallContext {
  readonly process: Process;
  readonly clock: VirtualClock;
  readonly patienceMs: number | undefined;
}

/** One call of one of the user's functions. It holds the virtual clock, so that real I/O does not time out at once. */
export class UserCall {
  static readonly #current = new AsyncLocalStorage<UserCall>();
  readonly process: Process;
  readonly #context: CallContext;
  #releaseClock: () => void;
  #virtualWaits = 0;
  #ended = false;

  /** The call that the calling code is part of, if any. */
  static get current(): UserCall | undefined {
    return UserCall.#current.getStore();
  }

  constructor(context: CallContext) {
    this.#context = context;
    this.process = context.process;
    this.#releaseClock = this.#holdClock();
  }

  async run<T>(code: () => T | PromiseLike<T>): Promise<T> {
    const end = () => {
      this.#ended = true;
      this.#releaseClock();
    };
    const stopListening = this.process.onDeath(end);
    try {
      return await UserCall.#current.run(this, code);
    } finally {
      stopListening();
      end();
    }
  }

  sleep(ms: number): Promise<void> {
    return this.#inVirtualTime(sleep(this.process.ports.clock, ms));
  }

  /** `tx.get` and `tx.once` wait for the in-memory services, and only a step's own work may wait for something real. */
  releaseClockDuringCallsOf(tx: Transaction): void {
    const { get, once } = tx;
    const waiting: Pick<Transaction, 'get' | 'once'> = {
      get: (address) => this.#inVirtualTime(get(address)),
      once: (name, work) => this.#inVirtualTime(once(name, () => new UserCall(this.#context).run(work))),
    };
    Object.assign(tx, waiting);
  }

  #holdClock(): () => void {
    return this.#context.clock.hold(this.#context.patienceMs);
  }

  /** The call waits for nothing real meanwhile, so the clock is free to jump. */
  async #inVirtualTime<T>(wait: Promise<T>): Promise<T> {
    this.#virtualWaits++;
    this.#releaseClock();
    try {
      return await wait;
    } finally {
      if (--this.#virtualWaits === 0 && !this.#ended) this.#releaseClock = this.#holdClock();
    }
  }
}
