import type { Message } from '../../core/message/message.ts';
import type { FailureKind } from '../../core/model/events.ts';
import type { Reason } from '../../core/model/reason.ts';
import type { Component, Methods } from './component.ts';
import type { CommonOptions, MessageHandler } from './options.ts';
import type { Transaction } from './transaction.ts';

/** Why a message has reached its exception class. */
export interface Failure {
  readonly kind: FailureKind;
  /** The error of the last attempt. */
  readonly error: Reason;
  readonly attempts: number;
  readonly message: Message;
  /** What each finished step of `tx.once` returned, by its name. */
  readonly completed: Readonly<Record<string, unknown>>;
  /** The steps that began and never finished. They may have had their effect. */
  readonly started: readonly string[];
}

/** Something that a committed message sent or published has been refused for good. */
export interface SendFailure {
  /** The refusal. */
  readonly error: Reason;
  /** What was refused. For `tx.publish`, its body is the entry as JSON. */
  readonly message: Message;
  /** The queue's URL, the bus or the topic. It is `undefined` for the application's own queue. */
  readonly to: string | undefined;
  /** The id of the message whose handler sent it. */
  readonly senderId: string | undefined;
}

type FinalClientRetry = (failure: SendFailure, tx: Transaction) => unknown;

type FinalServerRetry = (failure: Failure, tx: Transaction) => unknown;

/**
 * Gets a component's message after its retries have failed, to compensate for it. `finalServerRetry` runs first, and
 * then the message's calls are made on these methods. If any of them throws, the message goes to the dead queue.
 */
export interface ExceptionClass extends Component {
  /** Lets the compiler refuse an exception class where a component is expected, and the reverse. */
  readonly isExceptionClass: true;
  readonly finalServerRetry?: FinalServerRetry | undefined;
  readonly finalClientRetry?: FinalClientRetry | undefined;
}

/** Declares the exception class of a component, with the component's own properties, schemas and argument types. */
export function defineExceptionClass<M extends Methods, P extends object>(
  component: Component<string, M, P>,
  exceptionClass: {
    readonly finalServerRetry?: (this: P, failure: Failure, tx: Transaction) => unknown;
    /** Compensates for something that this component sent or published, and that was refused. */
    readonly finalClientRetry?: FinalClientRetry;
    readonly methods: {
      readonly [Method in keyof M]: (this: P, args: Parameters<M[Method]>[0], tx: Transaction) => unknown;
    };
  },
): ExceptionClass {
  return { ...component, ...exceptionClass, isExceptionClass: true };
}

export interface ExceptionClassOptions extends CommonOptions {
  readonly components?: readonly ExceptionClass[];
  /** Gets a plain message after the player's `onMessage` has failed for the last time. */
  readonly onMessage?: MessageHandler;
  /** Runs before `onMessage`. */
  readonly finalServerRetry?: FinalServerRetry;
  /** Gets what was sent or published and refused, unless the sender's own exception class has one of these. */
  readonly finalClientRetry?: FinalClientRetry;
}
