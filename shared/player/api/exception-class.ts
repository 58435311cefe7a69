import type { Message } from '../../core/message/message.ts';
import type { FailureKind } from '../../core/model/events.ts';
import type { Reason } from '../../core/model/reason.ts';
import type { Component, Methods } from './component.ts';
import type { MessageHandler } from './options.ts';
import type { Transaction } from './transaction.ts';

/** Why a message has reached its exception class. */
export interface Failure {
  readonly kind: FailureKind;
  /** The last attempt's. */
  readonly error: Reason;
  readonly attempts: number;
  readonly message: Message;
}

type FinalServerRetry = (failure: Failure, tx: Transaction) => unknown;

/** A component's stand-in. It is told of the failure, and then gets the same calls. Throwing means the dead queue. */
export interface ExceptionClass extends Component {
  /** Keeps it from being taken for the component itself, or the component for it. */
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
  /** The exception class of the player's `onMessage`. */
  readonly onMessage?: MessageHandler;
  /** Runs before `onMessage`. */
  readonly finalServerRetry?: FinalServerRetry;
}
