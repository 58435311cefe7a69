import type { AttributeValues, Message } from '../../core/message/message.ts';
import type { Sendable } from '../../core/message/outgoing.ts';
import type { Publication } from '../../core/message/publication.ts';
import type { ConversationError } from '../../core/model/events.ts';
import type { Reason } from '../../core/model/reason.ts';
import type { ItemAddress } from '../../core/table/reads.ts';
import type { Values } from '../../core/table/values.ts';
import type { Write } from '../../core/table/writes.ts';
import type { InvocationContext } from '../../ports.ts';

/**
 * Collects a handler's writes and sends. They commit together when it returns, once for each message id, or not at all.
 */
export interface Transaction {
  /** The message's id. It is the same on every attempt, so deduplicate outside effects with it. */
  readonly id: string;
  /** The application's name. An id is unique only within its application. */
  readonly application: string;
  /** 1 for the first attempt. A run that failed through no fault of the message, as in an outage, is not counted. */
  readonly attempt: number;
  /** Why the attempt before this one failed, if there was one. */
  readonly lastError: Reason | undefined;
  /** The queue that this attempt is on, such as `Bank` or `Bank_2`. */
  readonly queue: string;
  /** True in an exception class. */
  readonly compensating: boolean;
  /** The IAM principal that first sent the message, as SQS names it. */
  readonly sender: string;
  readonly message: Message;
  /** Aborts when the handler's time is up. Pass it on to `fetch` and the like. */
  readonly signal: AbortSignal;
  /** The message's FIFO group, with its stored state. Reading it in a standard application throws. */
  readonly conversation: Conversation;
  /** Lambda's context for this invocation. */
  readonly context: InvocationContext;
  /** Reads one of your items. The commit holds only if it has not changed. If it has, the handler runs again, uncounted. */
  get<Item extends object = Values>(item: ItemAddress): Promise<Item | undefined>;
  /**
   * Runs work that has its effect outside DynamoDB, and stores its JSON result. Later attempts and replays get that
   * result without running it again. If the process dies inside it, it does run again.
   */
  once<Result>(name: string, work: () => Result | PromiseLike<Result>): Promise<Result>;
  /** Adds up to 90 DynamoDB writes to the commit, in the form of the document client's `TransactItems`. */
  write(...writes: Write[]): void;
  /** Stages a message, which is sent after the commit. Returns its id. */
  send(message: Sendable, options?: SendOptions): string;
  /** Cancels a message that was sent with a `delay`, unless it has committed by the time that this transaction does. */
  cancel(id: string): void;
  /** Stages an EventBridge event or an SNS message, which is published after the commit. Returns its id. */
  publish(publication: Publication): string;
}

export interface SendOptions {
  /** A connected application's name, or a queue's URL. By default, this application. */
  readonly to?: string;
  /** For a FIFO queue. By default, the current conversation. */
  readonly conversation?: string;
  /** Names this application as the one that began the conversation, so that replies and its end come back. */
  readonly expectReplies?: boolean;
  readonly attributes?: AttributeValues;
  /** Seconds, or a time. It may be a year away. */
  readonly delay?: number | Date | undefined;
  /** For a standard queue, the tenant. In this application, by default that of the current message. */
  readonly group?: string | undefined;
}

/** A FIFO message group with state. Its messages are handled in order, also across retries. */
export interface Conversation {
  /** The `MessageGroupId`. */
  readonly handle: string;
  /** The application on the other side, if one named itself. */
  readonly peer: string | undefined;
  /** Any JSON of up to 256 KiB and 500 levels, and `undefined` at first. Assign it or change it in place. */
  state: unknown;
  /** Stages a message to the other side, in this conversation. Returns its id. */
  reply(message: Sendable, options?: Pick<SendOptions, 'attributes' | 'delay'>): string;
  /** Ends the conversation when the transaction commits, and tells the other side. */
  end(error?: ConversationError): void;
  /** Ends it without telling the other side. */
  cleanup(): void;
}
