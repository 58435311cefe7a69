import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Identity } from '../core/arrival.ts';
import type { ConversationError, FailureKind } from '../core/events.ts';
import type { AttributeValues, Message } from '../core/message.ts';
import type { Reason } from '../core/reason.ts';
import type { Transaction } from './transaction.ts';

type Awaitable<T> = T | Promise<T>;

/** `never` lets each method declare the arguments that it wants. */
export type Methods = Record<string, (args: never, tx: Transaction) => unknown>;

type Schemas = Readonly<Record<string, StandardSchemaV1>>;

/** A method that has a schema must accept what that schema gives. */
type Fitting<S extends Schemas, P> = {
  readonly [Name in Exclude<keyof S, keyof P>]: (
    args: StandardSchemaV1.InferOutput<S[Name]>,
    tx: Transaction,
  ) => unknown;
};

export interface Component<
  Name extends string = string,
  M extends Methods = Methods,
  P extends object = object,
  S extends Schemas = Schemas,
> {
  readonly name: Name;
  /** What a recorder may assign, with the defaults. Each playback gets a fresh copy as `this`. */
  readonly properties?: P;
  /** Checks a method's arguments or a property's value. A message that fails goes straight to the dead queue. */
  readonly schemas?: S;
  readonly methods: M;
}

/** Declares the calls that messages may make. Nothing else on the object can be reached from a message. */
export function defineComponent<
  const Name extends string,
  M extends Methods,
  P extends object = Record<never, never>,
  S extends Schemas = Record<never, never>,
>(
  component: Component<Name, M, P, S> & { readonly methods: ThisType<P> & NoInfer<Fitting<S, P>> },
): Component<Name, M, P, S> {
  return component;
}

export type MessageHandler = (message: Message, tx: Transaction) => unknown;

export interface Move {
  /** Queue names, such as `Bank` and `Bank_0`. */
  readonly from: string;
  readonly to: string;
  readonly attempts: number;
  readonly error: Reason | undefined;
  readonly signal: AbortSignal;
}

/** What is left out stays as it is. */
export interface Edit {
  readonly body?: string | undefined;
  readonly attributes?: AttributeValues | undefined;
}

export interface ConversationEnd {
  readonly conversation: string;
  /** Which side ended it. */
  readonly by: 'this-side' | 'other-side';
  readonly error?: ConversationError | undefined;
  readonly cleanup: boolean;
}

export interface PlayerOptions extends Identity {
  readonly components?: readonly (Component & { readonly standsIn?: never })[];
  /** Gets every message that did not come from a recorder. */
  readonly onMessage?: MessageHandler;
  /** Runs when a message moves on to a retry queue, and may change it. The original is kept. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a hook that changes nothing needs no return statement
  readonly beforeMove?: (message: Message, move: Move) => Awaitable<Edit | undefined | void>;
  /** Runs when either side ends a conversation, in a transaction and with retries like any message. */
  readonly onConversationEnded?: (end: ConversationEnd, tx: Transaction) => unknown;
}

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
  readonly standsIn: true;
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
  return { ...component, ...exceptionClass, standsIn: true };
}

export interface ExceptionClassOptions {
  readonly components?: readonly ExceptionClass[];
  /** The exception class of the player's `onMessage`. */
  readonly onMessage?: MessageHandler;
  /** Runs before `onMessage`. */
  readonly finalServerRetry?: FinalServerRetry;
}
