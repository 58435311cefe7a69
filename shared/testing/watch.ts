import type { VirtualClock } from '../memory/clock.ts';
import type { Component } from '../player/api/component.ts';
import type { ExceptionClassOptions } from '../player/api/exception-class.ts';
import type { PlayerOptions } from '../player/api/options.ts';
import type { Transaction } from '../player/api/transaction.ts';

export interface Watch {
  readonly clock: VirtualClock;
  readonly patienceMs: number | undefined;
  readonly onTransaction?: (tx: Transaction) => void;
}

/** Wraps every function of the user's, so that the virtual clock waits for any real I/O that it does. */
export function watched<Options extends PlayerOptions | ExceptionClassOptions>(
  options: Options,
  watch: Watch,
): Options {
  const components = options.components?.map((component: Component) => ({
    ...wrapped(component, watch),
    methods: wrapped(component.methods, watch),
  }));
  // These two are not awaited, and so must stay as they are.
  const { idempotencyKey, fingerprint } = options as PlayerOptions;
  return { ...wrapped(options, watch), components, idempotencyKey, fingerprint };
}

function wrapped<T extends object>(owner: T, { clock, patienceMs, onTransaction }: Watch): T {
  const entries = Object.entries(owner).map(([name, member]: [string, unknown]) => {
    if (typeof member !== 'function') return [name, member];
    function held(this: unknown, ...args: [unknown, Transaction | object]) {
      if ('write' in args[1]) onTransaction?.(args[1]);
      return clock.holdFor((async () => Reflect.apply(member as CallableFunction, this, args))(), patienceMs);
    }
    return [name, held];
  });
  return Object.fromEntries(entries);
}
