import { AsyncLocalStorage } from 'node:async_hooks';
import { sleep } from '../engine/retries.ts';
import type { VirtualClock } from '../memory/clock.ts';
import type { Component } from '../player/api/component.ts';
import type { ExceptionClassOptions } from '../player/api/exception-class.ts';
import type { PlayerOptions } from '../player/api/options.ts';
import type { Transaction } from '../player/api/transaction.ts';
import { never, type Process } from './process.ts';

/** One call of one of the user's functions. */
export class UserCall {
  static readonly #current = new AsyncLocalStorage<UserCall>();
  readonly process: Process;
  readonly #hold: () => () => void;
  #release: () => void;
  #sleeps = 0;
  #ended = false;

  /** The call that the calling code is part of, if any. */
  static get current(): UserCall | undefined {
    return UserCall.#current.getStore();
  }

  constructor({ process, clock, patienceMs }: Watch) {
    this.process = process;
    this.#hold = () => clock.hold(patienceMs);
    this.#release = this.#hold();
  }

  /** Until it ends, the virtual clock waits for any real I/O that it does. */
  async run(code: () => unknown): Promise<unknown> {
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

  /** It waits for nothing real meanwhile, so the clock is free to jump. */
  async sleep(ms: number): Promise<void> {
    this.#sleeps++;
    this.#release();
    await sleep(this.process.ports.clock, ms);
    if (--this.#sleeps === 0 && !this.#ended) this.#release = this.#hold();
  }
}

export interface Watch {
  readonly process: Process;
  readonly clock: VirtualClock;
  readonly patienceMs: number | undefined;
  readonly onTransaction?: (tx: Transaction) => void;
}

const HOOKS = new Set(['onMessage', 'beforeMove', 'onConversationEnded', 'finalServerRetry', 'finalClientRetry']);

/** Wraps every function of the user's that is awaited, so that each call of it is a `UserCall`. */
export function watched<Options extends PlayerOptions | ExceptionClassOptions>(
  options: Options,
  watch: Watch,
): Options {
  const components = options.components?.map((component: Component) => ({
    ...wrapped(component, watch),
    methods: wrapped(component.methods, watch, () => true),
  }));
  return { ...wrapped(options, watch), components };
}

function wrapped<T extends object>(owner: T, watch: Watch, isAwaited = (name: string) => HOOKS.has(name)): T {
  const entries = Object.entries(owner).map(([name, member]: [string, unknown]) => {
    if (typeof member !== 'function' || !isAwaited(name)) return [name, member];
    function call(this: unknown, ...args: [unknown, Transaction | object]) {
      if (watch.process.dead) return never();
      if ('write' in args[1]) watch.onTransaction?.(args[1]);
      return new UserCall(watch).run(() => Reflect.apply(member as CallableFunction, this, args));
    }
    return [name, call];
  });
  return Object.fromEntries(entries);
}
