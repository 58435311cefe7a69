import type { Origin, Payload } from './core/message/message.ts';
import type { Publication, Service } from './core/message/publication.ts';
import type { RoutedCall } from './core/message/route.ts';
import type { Announcement } from './core/model/events.ts';
import type { BacklogEntry, Counts, Item } from './core/model/items.ts';
import type { Metrics } from './core/model/metrics.ts';
import type { Reason } from './core/model/reason.ts';
import type { RungOrDead, Settings } from './core/model/settings.ts';
import type { Key } from './core/table/keys.ts';
import type { ItemAddress } from './core/table/reads.ts';
import type { IndexedStatus, StatusEntry } from './core/table/status-index.ts';
import type { Action, CommitResult } from './core/table/transaction.ts';
import type { Values } from './core/table/values.ts';

/**
 * The application's table. Every method throws when the call fails. A read is consistent item by item, and is no
 * snapshot: it may see only part of a commit that happens meanwhile.
 */
export interface Store {
  /** A consistent read of any number of distinct keys. Items that do not exist are left out. */
  get(keys: readonly Key[]): Promise<Item[]>;
  /** A consistent read of distinct items of the user's. The answers are in the same order. */
  getItems(wanted: readonly ItemAddress[]): Promise<(Values | undefined)[]>;
  /** The key attributes of one of the user's tables. */
  keyNamesOf(table: string): Promise<readonly string[] | undefined>;
  /** All of the actions or none. After a throw, nobody knows which. */
  commit(actions: readonly Action[]): Promise<CommitResult>;
  /** A consistent read of a conversation's first backlog entries at or after a position. */
  backlog(handle: string, from: number, limit: number): Promise<BacklogEntry[]>;
  /** One page of one shard of the status index. It is eventually consistent. */
  byStatus<S extends IndexedStatus>(status: S, shard: number, range: SortKeyRange): Promise<Page<StatusEntry<S>>>;
  /** The keys in one shard that are overdue at `now`, oldest first. Eventually consistent. */
  overdue(shard: number, now: number, cursor?: string): Promise<Page<Key>>;
  /** Scans one page of each index, to find which shards are in use. Eventually consistent. */
  scanShards(cursor?: string): Promise<ShardScan>;
  counts(): Promise<Counts>;
}

export interface ShardScan {
  /** One more than the highest shard on the page, or 0 if it is empty. */
  readonly shards: number;
  /** Present when there may be more. */
  readonly cursor?: string | undefined;
}

export interface SortKeyRange {
  /** Inclusive bounds on `sortKey`. */
  readonly from?: string | undefined;
  readonly to?: string | undefined;
  readonly newestFirst?: boolean | undefined;
  readonly limit?: number | undefined;
  readonly cursor?: string | undefined;
}

export interface Page<T> {
  readonly entries: T[];
  /** Present when there may be more. */
  readonly cursor?: string | undefined;
}

/** Payloads too large for the table. */
export interface Blobs {
  put(key: string, payload: Payload): Promise<void>;
  get(key: string): Promise<Payload | undefined>;
  delete(key: string): Promise<void>;
}

/** One of the application's own queues, or any other by its URL. */
export type Queue = RungOrDead | { readonly url: string };

/** One delivery of one SQS message. */
export interface Delivery {
  readonly queue: Queue;
  readonly receiptHandle: string;
  readonly payload: Payload;
  readonly origin: Origin;
  readonly group?: string | undefined;
  readonly receiveCount: number;
}

export interface SendEntry {
  readonly payload: Payload;
  /** For a standard queue. */
  readonly delayMs?: number | undefined;
  /** For a standard queue, where it names a tenant. */
  readonly group?: string | undefined;
  readonly traceHeader?: string | undefined;
  /** For a FIFO queue. */
  readonly fifo?: { readonly group: string; readonly deduplicationId: string } | undefined;
}

/** `failed` may work another time. `refused` never will, until somebody changes something. */
export type SendResult =
  { readonly status: 'sent' } | { readonly status: 'failed' | 'refused'; readonly reason: Reason };

/** Each method is one SQS call, so a list has at most 10 entries and 1 MiB. */
export interface Queues {
  /** One result for each entry. */
  send(queue: Queue, entries: readonly SendEntry[]): Promise<SendResult[]>;
  /** Waits a moment for messages, and hides those that it returns. */
  receive(queue: Queue, hideForMs: number): Promise<Delivery[]>;
  /** Resolves to the deliveries that could not be deleted. */
  delete(queue: Queue, deliveries: readonly Delivery[]): Promise<Delivery[]>;
  /** Makes deliveries visible again, now or after a wait, as far as it can. */
  reveal(queue: Queue, deliveries: readonly Delivery[], afterMs?: number): Promise<void>;
  /** SQS's estimate. */
  depth(queue: Queue): Promise<{ visible: number; delayed: number; inFlight: number; retentionMs?: number }>;
}

/** The user's own buses and topics. */
export interface Publisher {
  /** One call, with up to 10 entries for one bus or topic, and one result for each. */
  publish(service: Service, target: string, entries: readonly Publication[]): Promise<SendResult[]>;
}

export interface Bus {
  /** Up to 10 events, with one result for each. */
  publish(events: readonly Announcement[]): Promise<SendResult[]>;
}

/** Asks the exception class to deal with the record that holds this claim. */
export interface CompensationRequest {
  readonly id: string;
  readonly claim: string;
  /** What the player's `route` makes of the message. */
  readonly call?: RoutedCall | undefined;
}

export type CompensationResult =
  /** It committed, or the record no longer has the claim. The player sends the effects of the items in `outboxes`. */
  | { readonly status: 'settled'; readonly outboxes?: readonly Key[] }
  /** It has no class for this message. */
  | { readonly status: 'declined' }
  /** It threw, crashed or timed out. */
  | { readonly status: 'failed'; readonly reason: Reason }
  /** Its code ran, and then the commit could not be made. */
  | { readonly status: 'interrupted'; readonly reason: Reason }
  /** The Invoke was throttled, or the function could not read our table. */
  | { readonly status: 'busy' };

export interface ExceptionClassInvoker {
  invoke(request: CompensationRequest): Promise<CompensationResult>;
}

/** `busy` says nothing about the player: Lambda did not run it. */
export type ProbeResult =
  { readonly status: 'started' | 'busy' } | { readonly status: 'failed'; readonly reason: Reason };

export interface PlayerProbe {
  /** Invokes the player with an empty batch. */
  probe(): Promise<ProbeResult>;
}

export interface MappingState {
  readonly id: string;
  readonly state: 'on' | 'off' | 'changing';
}

/** What SQS says about the input queue. It may be one that the user brought, and changed later. */
export interface QueueSettings {
  readonly redrives: boolean;
  readonly visibilityMs: number;
  readonly retentionMs: number;
}

/** The player's event source mappings. */
export interface Mappings {
  list(): Promise<MappingState[]>;
  /** Resolves to false when Lambda is still busy with an earlier change. */
  setEnabled(id: string, on: boolean): Promise<boolean>;
}

export interface Clock {
  now(): number;
  /** How long it is until a date that user code has named. */
  until(date: Date): number;
  /** How long the processor has been kept busy so far. Only the difference between two readings means anything. */
  busyMs(): number;
  /** Calls back after `ms`, or with 0 once the work at hand has come to a pause. Returns a way to cancel. */
  after(ms: number, callback: () => void): () => void;
}

export interface Chance {
  /** From 0 up to 1. */
  random(): number;
  /** Unique and unguessable. */
  token(): string;
}

/** Logs and metrics. Neither is ever given a body. */
export interface Monitor {
  log(level: 'info' | 'warn' | 'error', message: string, fields: Readonly<Record<string, unknown>>): void;
  metrics(values: Readonly<Metrics>): void;
}

/** One application, and everything outside the process that its code can reach. */
export interface Ports {
  readonly settings: Settings;
  readonly store: Store;
  readonly blobs: Blobs;
  readonly queues: Queues;
  readonly bus: Bus;
  readonly publisher: Publisher;
  readonly exceptionClass: ExceptionClassInvoker;
  readonly player: PlayerProbe;
  readonly mappings: Mappings;
  readonly clock: Clock;
  readonly chance: Chance;
  readonly monitor: Monitor;
}

/** The current Lambda invocation. `deadline` is when Lambda will stop it. */
export interface Invocation {
  readonly deadline: number;
  readonly context?: InvocationContext | undefined;
}

/** Lambda's context, in the shape that libraries expect of it. */
export interface InvocationContext {
  readonly awsRequestId: string;
  readonly functionName: string;
  readonly functionVersion: string;
  readonly invokedFunctionArn: string;
  readonly memoryLimitInMB: string;
  readonly logGroupName: string;
  readonly logStreamName: string;
  callbackWaitsForEmptyEventLoop: boolean;
  getRemainingTimeInMillis(): number;
  /** @deprecated Lambda's own, and of no use in a handler. */
  done(): void;
  /** @deprecated Lambda's own, and of no use in a handler. */
  fail(): void;
  /** @deprecated Lambda's own, and of no use in a handler. */
  succeed(): void;
}
