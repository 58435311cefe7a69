import type { Identity } from '../../core/message/arrival.ts';
import type { AttributeValues, Message } from '../../core/message/message.ts';
import type { Route } from '../../core/message/route.ts';
import type { ConversationError } from '../../core/model/events.ts';
import type { Reason } from '../../core/model/reason.ts';
import type { ErrorClass } from '../../core/retry/classify.ts';
import type { Component } from './component.ts';
import type { Transaction } from './transaction.ts';

type Awaitable<T> = T | Promise<T>;

export type MessageHandler = (message: Message, tx: Transaction) => unknown;

/** A failing message's move to the next retry queue, as `beforeMove` sees it. */
export interface Move {
  /** Queue names, such as `Bank` and `Bank_0`. */
  readonly from: string;
  readonly to: string;
  readonly attempts: number;
  readonly error: Reason | undefined;
  readonly signal: AbortSignal;
}

/** A change to a message. A field that is left out stays as it is. */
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

/**
 * Wraps each run of a handler. `next` runs it, and resolves before anything is committed. An error of the handler's
 * fails the attempt even if it is caught here, though another may be thrown in its place.
 */
export type Middleware = (tx: Transaction, next: () => Promise<void>) => unknown;

/** One run of a handler, once its outcome is stored. */
export interface OutcomeReport {
  /**
   * After `aborted` another attempt follows, and after `deferred` the same one, uncounted. A message that is
   * `compensating` is on its way to the exception class.
   */
  readonly outcome: 'committed' | 'aborted' | 'deferred' | 'compensating' | 'dead';
  /** What the handler threw, or an error that says why its commit failed. */
  readonly error?: unknown;
  readonly tx: Transaction;
}

/** Each method gets one object, with a `message` and further fields. Powertools' Logger and pino both fit. */
export type Logger = Readonly<Record<'info' | 'warn' | 'error', (entry: { message: string }) => unknown>>;

/** What the player and the exception class both take. */
export interface CommonOptions {
  /** The first is the outermost. */
  readonly middleware?: readonly Middleware[] | undefined;
  /** @default JSON lines on standard output */
  readonly logger?: Logger | undefined;
  /**
   * The number that a commit raises on each of your items that was read with `tx.get` and written.
   * @default '_version'
   */
  readonly versionAttribute?: string | undefined;
}

export interface PlayerOptions extends Identity, CommonOptions {
  readonly components?: readonly (Component & { readonly isExceptionClass?: never })[];
  /** Turns a plain message, which is any that was not made with `recorder`, into one call on a component. */
  readonly route?: Route | undefined;
  /** Gets every plain message that has no route. */
  readonly onMessage?: MessageHandler;
  /** Says what an error that a handler threw means. With `undefined`, the error speaks for itself. */
  readonly classifyError?: (error: unknown, tx: Transaction) => ErrorClass | undefined;
  /** Runs when a message moves on to a retry queue, and may change it. The original is kept. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a hook that changes nothing needs no return statement
  readonly beforeMove?: (message: Message, move: Move) => Awaitable<Edit | undefined | void>;
  /**
   * Your word that these handlers reach the outside only through `tx`. Messages of one conversation, or that touch one
   * item, then run against each other's staged writes and commit as one transaction. One may run again, uncounted.
   * @default false
   */
  readonly groupCommit?: boolean | undefined;
  /** Hears how each counted run of a handler ended, once that is stored. Nothing that it does changes the outcome. */
  readonly onOutcome?: ((report: OutcomeReport) => unknown) | undefined;
  /** Runs when either side ends a conversation, in a transaction and with retries like any message. */
  readonly onConversationEnded?: (end: ConversationEnd, tx: Transaction) => unknown;
}
