import { AsyncLocalStorage } from 'node:async_hooks';
import { sleep } from '../engine/retries.ts';
import type { VirtualClock } from '../memory/clock.ts';
import type { Component } from '../player/api/component.ts';
import type { ExceptionClassOptions } from '../player/api/exception-class.ts';
import type { Middleware, PlayerOptions } from '../player/api/options.ts';
import type { Transaction } from '../player/api/transaction.ts';
import { never, type Process } from './process.ts';

/** One call of one of the user's functions. */
export class UserCall {
  static readonly #current = new AsyncLocalStorage<UserCall>();
  readonly process: Process;
  readonly #watch: Watch;
  readonly #hold: () => () => void;
  #release: () => void;
  #waits = 0;
  #ended = false;

  /** The call that the calling code is part of, if any. */
  static get current(): UserCall | undefined {
    return UserCall.#current.getStore();
  }

  constructor(watch: Watch) {
    const { process, clock, patienceMs } = watch;
    this.#watch = watch;
    this.process = process;
    this.#hold = () => clock.hold(patienceMs);
    this.#release = this.#hold();
  }

  /** Until it ends, the virtual clock waits for any real I/O that it does. */
  async run<T>(code: () => T | PromiseLike<T>): Promise<T> {
    const end = () => {
      this.#ended = true;
      this.#release();
    };
    const forget = this.process.onDeath(end);
    try {
      return await UserCall.#current.run(this, code);
    } finally {
      forget();
      end();
    }
  }

  sleep(ms: number): Promise<void> {
    return this.#inVirtualTime(sleep(this.process.ports.clock, ms));
  }

  /** `tx.get` and `tx.once` wait for the in-memory services, and only a step's own work may wait for something real. */
  watch(tx: Transaction): void {
    const { get, once } = tx;
    const waiting: Pick<Transaction, 'get' | 'once'> = {
      get: (address) => this.#inVirtualTime(get(address)),
      once: (name, work) => this.#inVirtualTime(once(name, () => new UserCall(this.#watch).run(work))),
    };
    Object.assign(tx, waiting);
  }

  /** It waits for nothing real meanwhile, so the clock is free to jump. */
  async #inVirtualTime<T>(wait: Promise<T>): Promise<T> {
    this.#waits++;
    this.#release();
    try {
      return await wait;
    } finally {
      if (--this.#waits === 0 && !this.#ended) this.#release = this.#hold();
    }
  }
}

export interface Watch {
  readonly process: Process;
  readonly clock: VirtualClock;
  readonly patienceMs: number | undefined;
  readonly onTransaction?: (tx: Transaction) => void;
}

const HOOKS = new Set([
  'onMessage',
  'beforeMove',
  'onOutcome',
  'onConversationEnded',
  'finalServerRetry',
  'finalClientRetry',
]);

/** Wraps every function of the user's that is awaited, so that each call of it is a `UserCall`. */
export function watched<Options extends PlayerOptions | ExceptionClassOptions>(
  options: Options,
  watch: Watch,
): Options {
  const components = options.components?.map((component: Component) => ({
    ...wrapped(component, watch),
    methods: wrapped(component.methods, watch, () => true),
  }));
  // Around all of an attempt's code, so that its middleware and its calls are one `UserCall`.
  const outermost: Middleware = (tx, next) => {
    if (watch.process.dead) return never();
    const call = new UserCall(watch);
    call.watch(tx);
    return call.run(next);
  };
  return { ...wrapped(options, watch), components, middleware: [outermost, ...(options.middleware ?? [])] };
}

function wrapped<T extends object>(owner: T, watch: Watch, isAwaited = (name: string) => HOOKS.has(name)): T {
  const entries = Object.entries(owner).map(([name, member]: [string, unknown]) => {
    if (typeof member !== 'function' || !isAwaited(name)) return [name, member];
    function call(this: unknown, ...args: [unknown, (Transaction | object)?]) {
      if (watch.process.dead) return never();
      const code = () => Reflect.apply(member as CallableFunction, this, args);
      const [, tx = {}] = args;
      if (!('write' in tx)) return new UserCall(watch).run(code);
      watch.onTransaction?.(tx as Transaction);
      return code();
    }
    return [name, call];
  });
  return Object.fromEntries(entries);
}
