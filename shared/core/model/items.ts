import type { Origin, Payload } from '../message/message.ts';
import type { Announcement, CompensationKind, ConversationError, DeathKind } from './events.ts';
import type { Reason } from './reason.ts';
import type { Rung, RungOrDead } from './settings.ts';

/** Where a payload is kept: in an item of its own, or in S3 when it is large. */
export interface PayloadRef {
  readonly key: string;
  readonly large: boolean;
  /** A digest of the body. It tells a copy of a message from a different message with the same id. */
  readonly digest: string;
}

/** Where an outgoing message goes. With no URL, to this application's own input queue. */
export interface Destination {
  /** Set for what `tx.publish` staged. `queueUrl` is then the bus or the topic, and the body is the entry as JSON. */
  readonly service?: 'events' | 'sns' | undefined;
  readonly queueUrl?: string | undefined;
  /** The message group, when the queue or topic is FIFO. */
  readonly conversation?: string | undefined;
  /** The message group on a standard queue, where it names a tenant. */
  readonly group?: string | undefined;
  readonly traceHeader?: string | undefined;
  /** The message whose handler sent it, and that handler's component. */
  readonly senderId?: string | undefined;
  readonly senderComponent?: string | undefined;
}

/** A small SQS message that acts as a timer. It wakes a record or, with no `id`, a conversation's backlog. */
export interface Ticket {
  readonly id?: string | undefined;
  readonly conversation?: string | undefined;
  /** With no `id`, it is for this circuit's next probe or wave. */
  readonly circuit?: string | undefined;
  readonly ticketId: string;
}

/** Something to do outside the table. It is stored with the change that causes it, and done afterwards. */
export type Effect =
  | { readonly type: 'event'; readonly event: Announcement }
  | { readonly type: 'ticket'; readonly ticket: Ticket; readonly rung: Rung; readonly dueAt: number }
  | { readonly type: 'send'; readonly id: string; readonly to: Destination; readonly payload: Payload | PayloadRef }
  | { readonly type: 'dead-copy'; readonly id: string }
  /** Tells the conversation with this handle that its blocked sends here are gone. */
  | { readonly type: 'unblock'; readonly id: string }
  /** Adds this timer to the conversation with this handle, so that ending it finds the timer. */
  | { readonly type: 'track-timer'; readonly id: string }
  | { readonly type: 'cancel-timer'; readonly id: string }
  | { readonly type: 'erase'; readonly key: string };

interface Versioned {
  /** Random, and new with every write. Changes are made on condition that it is still the same. */
  readonly version: string;
  readonly updatedAt: number;
  readonly outbox: readonly Effect[];
  /** How many times in a row the supervisor has found it overdue. Each one doubles the wait before the next visit. */
  readonly supervisorVisits?: number | undefined;
}

export type HistoryEntry = { readonly at: number } & (
  | { readonly type: 'aborted'; readonly attempt: number; readonly queue: Rung; readonly error: Reason }
  | { readonly type: 'moved'; readonly from: RungOrDead | 'discarded'; readonly to: Rung; readonly by?: string }
  /** An attempt asked to wait without counting. Several in a row share one entry. */
  | { readonly type: 'deferred'; readonly error: Reason }
  | { readonly type: 'edited'; readonly by: string }
  | { readonly type: 'hook-failed'; readonly hook: 'beforeMove' | 'exception class'; readonly error: Reason }
  | { readonly type: 'died'; readonly kind: DeathKind }
  | { readonly type: 'discarded'; readonly by: string; readonly reason: string }
  | { readonly type: 'erased'; readonly by: string; readonly reason: string }
  | { readonly type: 'committed' | 'compensated'; readonly queue: Rung }
  | { readonly type: 'omitted'; readonly entries: number }
);

export type Outcome = 'committed' | 'compensated' | 'discarded';

/** What is kept of a finished message, so that a second delivery is recognised as a duplicate. */
export interface Receipt extends Versioned {
  readonly type: 'receipt';
  readonly id: string;
  readonly status: Outcome;
  /** A digest of what two messages under one id must share. A receipt without one matches any message. */
  readonly fingerprint?: string | undefined;
  readonly conversation?: string | undefined;
  readonly history?: readonly HistoryEntry[] | undefined;
}

/** A lease on a record. One that runs out without being given back means that the process died. */
export interface Claim {
  readonly token: string;
  readonly until: number;
  readonly alone: boolean;
}

/** A call of `beforeMove` or of the exception class that is due. It comes before any further attempt. */
export type PendingHook = { readonly tries: number; readonly dueAt: number } & (
  | { readonly type: 'beforeMove'; readonly from: Rung }
  | { readonly type: 'compensate'; readonly kind: CompensationKind }
);

/** One call of `tx.once`. */
export interface OnceStep {
  readonly name: string;
  readonly done?: boolean | undefined;
  /** What it returned, as JSON. */
  readonly result?: string | undefined;
}

/** A message that did not simply commit on its first delivery. */
export interface MessageRecord extends Versioned {
  readonly type: 'record';
  readonly id: string;
  readonly status: 'scheduled' | 'waiting' | 'parked' | 'paused' | 'dead' | Outcome;
  readonly origin: Origin;
  /** As on a receipt. Only a player can work it out, so an imported message has none. */
  readonly fingerprint?: string | undefined;
  readonly component?: string | undefined;
  readonly conversation?: string | undefined;
  /** Its position in its conversation's backlog, for as long as it is unfinished. */
  readonly position?: number | undefined;
  readonly payload: PayloadRef;
  /** What arrived, once `payload` has been edited. */
  readonly original?: PayloadRef | undefined;
  /** Set on an outgoing message that could not be delivered. Playing it sends it again. */
  readonly destination?: (Destination & { readonly id: string }) | undefined;

  readonly rung: Rung;
  /** Failed attempts counted since it arrived or was last replayed. */
  readonly attempts: number;
  readonly attemptsOnRung: number;
  /** Under `disable-queue`, `attemptsOnRung` counts only while the queue's switch still has this epoch. */
  readonly epoch?: number | undefined;
  readonly dueAt: number;
  readonly pendingHook?: PendingHook | undefined;
  /** Names the current ticket, so that older ones can be dropped. */
  readonly ticketId?: string | undefined;
  readonly claim?: Claim | undefined;
  /** It was running when a process died or stalled, so it runs alone until an attempt ends without crash or timeout. */
  readonly suspect?: boolean | undefined;
  /** Some attempt timed out or crashed, so nobody knows whether it had its outside effects. */
  readonly uncertain?: boolean | undefined;

  /** The steps of `tx.once` that have started, in that order. */
  readonly steps?: readonly OnceStep[] | undefined;
  /** When its circuit last paused it. */
  readonly pausedAt?: number | undefined;
  /** Lost races in a row that have not yet added up to an attempt. */
  readonly reruns?: number | undefined;
  /** It was sent with a delay, and so can be cancelled. Ending `conversation` cancels it too. */
  readonly timer?: { readonly conversation?: string | undefined } | undefined;
  /** Since when its attempts have only asked to wait, without counting. */
  readonly deferredSince?: number | undefined;

  readonly error?: Reason | undefined;
  /** The stack of `error`. It is stored like a payload, since it is large and seldom changes between attempts. */
  readonly stack?: PayloadRef | undefined;
  readonly hookError?: Reason | undefined;
  readonly deathKind?: DeathKind | undefined;
  /** When it died or finished. */
  readonly closedAt?: number | undefined;
  /** The id of the SQS message that last replayed it, so that a redelivery of that one does not replay it again. */
  readonly resentAs?: string | undefined;
  readonly history: readonly HistoryEntry[];
}

export type MessageItem = Receipt | MessageRecord;

export interface ReleaseOwner {
  readonly token: string;
  readonly until: number;
}

/** A conversation's unfinished messages, in order. It is held while there are any. */
export interface Backlog {
  /** The position of the message that runs next. */
  readonly head: number;
  /** The position that the next message gets. */
  readonly tail: number;
  /** Messages that are discarded during a release stay in this count until the release has passed them. */
  readonly length: number;
  /** Messages before this position were waiting when the conversation ended, and are to be discarded. */
  readonly abandonedBefore: number;
  /** The head has moved, and no player has started on the parked message that is there now. */
  readonly releasing: boolean;
  /** The player that is releasing it. One whose time has run out has died doing so. */
  readonly owner?: ReleaseOwner | undefined;
}

/** The last SQS message that a conversation accepted. It finds duplicates among messages that have no receipt. */
export interface Admitted {
  readonly sqsMessageId: string;
  readonly sequence: string;
  readonly sentAt: number;
  /** Short digests of the last SQS ids, oldest first. Without them, every lower sequence number counts as seen. */
  readonly recent?: readonly string[] | undefined;
}

export interface ConversationItem extends Versioned {
  readonly type: 'conversation';
  readonly handle: string;
  readonly state?: unknown;
  /** Goes up with each change that invalidates a running handler's work. Parking a later message does not. */
  readonly revision: number;
  /** The application on the other side. */
  readonly peer?: string | undefined;
  readonly backlog: Backlog;
  /** The timers that are addressed to it, and may still be waiting. */
  readonly timers?: readonly { readonly id: string; readonly dueAt: number }[] | undefined;
  readonly heldSince?: number | undefined;
  /** A queue has refused one of its messages, so each later send first checks whether it must wait behind that one. */
  readonly hasBlockedSends?: boolean | undefined;
  /** The internal conversations in which those sends wait. If the flag is set without this, they are unknown. */
  readonly blockedSends?: readonly string[] | undefined;
  /** On one of those internal conversations, the conversation whose sends it holds. */
  readonly sender?: string | undefined;
  readonly admitted?: Admitted | undefined;
  readonly ended?:
    | {
        readonly at: number;
        readonly until: number;
        readonly by: string;
        readonly error?: ConversationError | undefined;
        /** The application on the other side, if the conversation ends there too. */
        readonly peer?: string | undefined;
      }
    | undefined;
}

/** Whether the queue is on. Every batch reads it, so it is stored in many copies. */
export interface QueueSwitch extends Versioned {
  readonly type: 'switch';
  readonly copy: number;
  readonly on: boolean;
  /** Goes up each time that the queue is turned on. */
  readonly epoch: number;
  /** The circuits that are open or being watched. They are here because every batch reads this item anyway. */
  readonly circuits?: readonly CircuitFlag[] | undefined;
  readonly changed?:
    | { readonly at: number; readonly by: string; readonly reason?: string; readonly messageId?: string | undefined }
    | undefined;
}

/** What every player must know about a circuit. */
export interface CircuitFlag {
  readonly name: string;
  readonly open?: boolean | undefined;
  /** A message has failed lately, so until this time players report how new messages fare. */
  readonly watchedUntil?: number | undefined;
}

/** One circuit: what speaks for opening it, why it is open, or how far its paused messages have been resumed. */
export interface Circuit extends Versioned {
  readonly type: 'circuit';
  readonly name: string;
  readonly lastSuccessAt: number;
  /** First attempts that have failed since then, and new messages that were parked behind those. */
  readonly failures: number;
  readonly parked: number;
  readonly lastError?: Reason | undefined;
  /** It was closed for having been open too long, so it stays closed until a message succeeds. */
  readonly gaveUp?: boolean | undefined;
  readonly open?: OpenCircuit | undefined;
  readonly resuming?: Resuming | undefined;
  /** Its next probe or wave. */
  readonly dueAt?: number | undefined;
  readonly ticketId?: string | undefined;
}

export interface OpenCircuit {
  readonly at: number;
  readonly by: string;
  readonly reason: string;
  readonly error?: Reason | undefined;
  readonly lastProbe?: { readonly at: number; readonly id: string; readonly error?: Reason | undefined } | undefined;
  /** The sort keys of the newest message that has been probed, and of the last. */
  readonly probed?: { readonly newest: string; readonly last: string } | undefined;
}

export interface Resuming {
  readonly since: number;
  /** How many messages the last wave had, when it was sent, and the sort key of its last message. */
  readonly wave?: { readonly size: number; readonly at: number; readonly upTo: string } | undefined;
  /** One of the paused messages has committed, so their failures now say that something is down again. */
  readonly succeeded?: boolean | undefined;
}

/** The event source mappings that the supervisor stopped, and so may start again. */
export interface StoppedMappings extends Versioned {
  readonly type: 'mappings';
  readonly stopped: readonly string[];
}

/** A lock on deleting stale copies from the dead queue. Two sweeps at once would hide copies from each other. */
export interface SweepLease extends Versioned {
  readonly type: 'sweep';
  /** One more sweep is due, for a copy that was still on its way during the last. */
  readonly recheck?: boolean | undefined;
  readonly until: number;
}

/** What the supervisor found when it last invoked the player. */
export interface PlayerHealth extends Versioned {
  readonly type: 'player';
  readonly startError?: Reason | undefined;
  /** Since when messages have waited in the input queue with nothing to play them. */
  readonly stalledSince?: number | undefined;
  /** That has lasted so long that the supervisor takes them into the table, before SQS deletes them. */
  readonly rescuing?: boolean | undefined;
}

/** The most shards that the indexes are known to have had. */
export interface ShardsInUse extends Versioned {
  readonly type: 'shards';
  readonly count: number;
  /** Where the supervisor's scan for higher shards goes on. */
  readonly cursor?: string | undefined;
}

export interface PayloadItem {
  readonly type: 'payload';
  readonly key: string;
  readonly payload: Payload;
}

/** Says which message is at one position of a conversation's backlog. */
export interface BacklogEntry {
  readonly type: 'backlog-entry';
  readonly handle: string;
  readonly position: number;
  readonly id: string;
}

export type VersionedItem =
  MessageItem | Circuit | ConversationItem | QueueSwitch | StoppedMappings | SweepLease | PlayerHealth | ShardsInUse;
export type Item = VersionedItem | PayloadItem | BacklogEntry;

/** Running totals, kept in the same transactions as the changes that they count. */
export interface Counts {
  readonly dead: number;
  readonly held: number;
  readonly parked: number;
  /** Copies in the SQS dead queue whose message is no longer dead. */
  readonly staleCopies: number;
  /** Paused messages, by circuit. */
  readonly pausedBy?: Readonly<Record<string, number>> | undefined;
}

export const NO_COUNTS: Counts = { dead: 0, held: 0, parked: 0, staleCopies: 0 };

/** The version of an item that is not in the table. */
export const UNSAVED = '';

/** Spread into an item that has never been stored. Its first commit sets `version` and `updatedAt`. */
export const FRESH = { version: UNSAVED, updatedAt: 0, outbox: [], supervisorVisits: undefined } as const;
