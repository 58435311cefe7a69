import type { Identity } from '../../core/message/arrival.ts';
import type { AttributeValues, Message } from '../../core/message/message.ts';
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

export interface PlayerOptions extends Identity {
  readonly components?: readonly (Component & { readonly isExceptionClass?: never })[];
  /** Gets every plain SQS message, which is any that was not made with `recorder`. */
  readonly onMessage?: MessageHandler;
  /** Says what an error that a handler threw means. With `undefined`, the error speaks for itself. */
  readonly classifyError?: (error: unknown, tx: Transaction) => ErrorClass | undefined;
  /** Runs when a message moves on to a retry queue, and may change it. The original is kept. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a hook that changes nothing needs no return statement
  readonly beforeMove?: (message: Message, move: Move) => Awaitable<Edit | undefined | void>;
  /** Runs when either side ends a conversation, in a transaction and with retries like any message. */
  readonly onConversationEnded?: (end: ConversationEnd, tx: Transaction) => unknown;
}
