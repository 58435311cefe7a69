import type { Component } from '../player/api/component.ts';
import type { ExceptionClassOptions } from '../player/api/exception-class.ts';
import type { Middleware, PlayerOptions } from '../player/api/options.ts';
import type { Transaction } from '../player/api/transaction.ts';
import { never } from './process.ts';
import { type CallContext, UserCall } from './user-call.ts';

interface UserCodeContext extends CallContext {
  readonly onTransaction?: (tx: Transaction) => void;
}

const AWAITED_OPTIONS = new Set([
  'onMessage',
  'beforeMove',
  'onOutcome',
  'onConversationEnded',
  'finalServerRetry',
  'finalClientRetry',
]);

/** Wraps every function of the user's that is awaited, so that each call of it is a `UserCall`. */
export function withUserCalls<Options extends PlayerOptions | ExceptionClassOptions>(
  options: Options,
  context: UserCodeContext,
): Options {
  const components = options.components?.map((component: Component) => ({
    ...withFunctionsWrapped(component, context),
    methods: withFunctionsWrapped(component.methods, context, () => true),
  }));
  // Around all of an attempt's code, so that its middleware and its calls are one `UserCall`.
  const outermost: Middleware = (tx, next) => {
    if (context.process.dead) return never();
    const call = new UserCall(context);
    call.releaseClockDuringCallsOf(tx);
    return call.run(next);
  };
  return {
    ...withFunctionsWrapped(options, context),
    components,
    middleware: [outermost, ...(options.middleware ?? [])],
  };
}

function withFunctionsWrapped<T extends object>(
  owner: T,
  context: UserCodeContext,
  isAwaited = (name: string) => AWAITED_OPTIONS.has(name),
): T {
  const entries = Object.entries(owner).map(([name, member]: [string, unknown]) => {
    if (typeof member !== 'function' || !isAwaited(name)) return [name, member];
    function call(this: unknown, ...args: [unknown, (Transaction | object)?]) {
      if (context.process.dead) return never();
      const code = () => Reflect.apply(member as CallableFunction, this, args);
      const [, tx = {}] = args;
      // A function that is given a transaction runs inside the middleware's `UserCall`.
      if (!('write' in tx)) return new UserCall(context).run(code);
      context.onTransaction?.(tx as Transaction);
      return code();
    }
    return [name, call];
  });
  return Object.fromEntries(entries);
}
