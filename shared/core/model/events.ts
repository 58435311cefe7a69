/** The `source` of every event. */
export const EVENT_SOURCE = 'sqs-antidote';

export interface EventError {
  readonly name: string;
  /** The error's own `code`, such as `ECONNRESET`, if it has one. */
  readonly code?: string | undefined;
  readonly message: string;
  /** The last error in its chain of causes, with up to 100 characters of its message. */
  readonly cause?: EventError | undefined;
}

/**
 * Why a message gets no more retries. It is `rejected` after a `NonRetryableError`, and `exhausted` after its last
 * attempt. It is `outcome-unknown` if an attempt timed out or crashed, and so may have had its outside effects.
 */
export type FailureKind = 'rejected' | 'exhausted' | 'outcome-unknown';

/** Why the exception class is called: a message has left the ladder, or something that one sent has been refused. */
export type CompensationKind = FailureKind | 'undeliverable';

/** Why a message is in the dead queue. */
export type DeathKind =
  FailureKind | 'unplayable' | 'hook-failed' | 'undeliverable' | 'imported' | 'id-conflict' | 'out-of-order';

/** How a conversation ended when it did not end normally. */
export interface ConversationError {
  /** A positive whole number of the application's choosing. */
  readonly code: number;
  /** Up to 3,000 characters. */
  readonly description: string;
}

export interface CommonDetail {
  readonly formatVersion: 1;
  /** The same on every delivery of one event. Deduplicate with it. */
  readonly eventId: string;
  readonly application: string;
}

export interface AboutMessage {
  readonly messageId: string;
  readonly component?: string | undefined;
  readonly conversation?: string | undefined;
  /** Failed attempts counted so far. */
  readonly attempt: number;
}

interface FromQueue extends AboutMessage {
  /** A queue's name, such as `Bank` or `Bank_2`. */
  readonly from: string;
}

/** Each detail type with the fields that it has beside the common ones. */
export interface EventFields {
  'Transaction Aborted': FromQueue & {
    readonly error: EventError;
    /** When the next attempt is due, in milliseconds since 1970. The last attempt has none. */
    readonly nextAttemptAt?: number | undefined;
  };
  'Message Moved': FromQueue & { readonly to: string; readonly error?: EventError | undefined; readonly by?: string };
  'Message Dead Lettered': FromQueue & {
    readonly to: string;
    readonly kind: DeathKind;
    readonly error: EventError;
    /** What went wrong in the exception class or `beforeMove`, if that is why it died. */
    readonly hookError?: EventError | undefined;
  };
  'Message Compensated': FromQueue & { readonly kind: CompensationKind; readonly error?: EventError | undefined };
  'Message Discarded': FromQueue & { readonly reason: string; readonly by: string };
  'Conversation Ended': {
    readonly conversation: string;
    /** The message whose transaction ended it, unless an operator did. */
    readonly messageId?: string | undefined;
    readonly error?: ConversationError | undefined;
    readonly cleanup: boolean;
    readonly by: string;
  };
  /** It names a message when that message's fifth rollback turned the queue off. */
  'Queue Disabled': Partial<AboutMessage> & {
    readonly error?: EventError;
    readonly reason: string;
    readonly by: string;
  };
  'Queue Enabled': { readonly by: string };
  /** `circuit` is a component's name, or `onMessage`. There is no `error` when it was opened by hand. */
  'Circuit Opened': {
    readonly circuit: string;
    readonly by: string;
    readonly reason: string;
    readonly error?: EventError | undefined;
  };
  'Circuit Closed': { readonly circuit: string; readonly by: string; readonly reason: string };
}

export type DetailType = keyof EventFields;

export type Detail<Type extends DetailType> = CommonDetail & EventFields[Type];

/** An event as we publish it. Narrow it by `detail-type`. */
export type Announcement<Type extends DetailType = DetailType> = {
  [T in Type]: { readonly 'detail-type': T; readonly detail: Detail<T> };
}[Type];

/** An event as EventBridge hands it to a subscriber. */
export type AntidoteEvent<Type extends DetailType = DetailType> = Announcement<Type> & {
  readonly source: string;
  readonly id: string;
  readonly time: string;
  readonly account: string;
  readonly region: string;
};
