import type { Message } from '../../core/message/message.ts';
import type { FailureKind } from '../../core/model/events.ts';
import type { Reason } from '../../core/model/reason.ts';
import type { Component, Methods } from './component.ts';
import type { MessageHandler } from './options.ts';
import type { Transaction } from './transaction.ts';

/** Why a message has reached its exception class. */
export interface Failure {
  readonly kind: FailureKind;
  /** The error of the last attempt. */
  readonly error: Reason;
  readonly attempts: number;
  readonly message: Message;
}

type FinalServerRetry = (failure: Failure, tx: Transaction) => unknown;

/**
 * Gets a component's message after its retries have failed, to compensate for it. `finalServerRetry` runs first, and
 * then the message's calls are made on these methods. If any of them throws, the message goes to the dead queue.
 */
export interface ExceptionClass extends Component {
  /** Lets the compiler refuse an exception class where a component is expected, and the reverse. */
  readonly isExceptionClass: true;
  readonly finalServerRetry?: FinalServerRetry | undefined;
}

/** Declares the exception class of a component, with the component's own properties, schemas and argument types. */
export function defineExceptionClass<M extends Methods, P extends object>(
  component: Component<string, M, P>,
  exceptionClass: {
    readonly finalServerRetry?: (this: P, failure: Failure, tx: Transaction) => unknown;
    readonly methods: {
      readonly [Method in keyof M]: (this: P, args: Parameters<M[Method]>[0], tx: Transaction) => unknown;
    };
  },
): ExceptionClass {
  return { ...component, ...exceptionClass, isExceptionClass: true };
}

export interface ExceptionClassOptions {
  readonly components?: readonly ExceptionClass[];
  /** Gets a plain message after the player's `onMessage` has failed for the last time. */
  readonly onMessage?: MessageHandler;
  /** Runs before `onMessage`. */
  readonly finalServerRetry?: FinalServerRetry;
}
