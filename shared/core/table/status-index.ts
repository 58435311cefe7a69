import { lastCommandOf } from '../lifecycle/history.ts';
import type { ConversationError, DeathKind } from '../model/events.ts';
import type { ConversationItem, MessageRecord, VersionedItem } from '../model/items.ts';
import type { Reason } from '../model/reason.ts';
import { brief, rootCauseOf, trimmed } from '../model/reason.ts';
import type { Rung } from '../model/settings.ts';
import { circuitOf } from '../retry/circuit-flags.ts';
import { padded } from './keys.ts';

/** What the status index holds about a record: enough to list, filter and group without reading it. */
export interface MessageSummary {
  readonly id: string;
  readonly status: MessageRecord['status'];
  readonly rung: Rung;
  readonly attempts: number;
  readonly sentAt: number;
  /** When it last failed, moved or ended. */
  readonly lastAt: number;
  readonly dueAt?: number | undefined;
  /** While it is waiting: since its first failure, its first after a pause, or since an operator last moved it. */
  readonly waitingSince?: number | undefined;
  readonly component?: string | undefined;
  readonly conversation?: string | undefined;
  readonly kind?: DeathKind | undefined;
  readonly error?: Reason | undefined;
  /** When it last failed, if that is not `lastAt`, as after an edit. */
  readonly failedAt?: number | undefined;
  /** While it is discarded: when, by whom, and the first 200 characters of why. */
  readonly discarded?: { readonly at: number; readonly by: string; readonly reason: string } | undefined;
}

export interface ConversationSummary {
  readonly handle: string;
  readonly since: number;
  /** Its unfinished messages, the one that holds it included. */
  readonly length: number;
  /** With the first 200 characters of the error's description. A held one has it while its messages are being discarded. */
  readonly ended?:
    | { readonly at: number; readonly by: string; readonly error?: ConversationError | undefined }
    | undefined;
}

/** The lists that an operator can ask for, and what each one holds. */
export interface Summaries {
  waiting: MessageSummary;
  parked: MessageSummary;
  [paused: `paused:${string}`]: MessageSummary;
  scheduled: MessageSummary;
  dead: MessageSummary;
  discarded: MessageSummary;
  compensated: MessageSummary;
  held: ConversationSummary;
  ended: ConversationSummary;
}

export type IndexedStatus = keyof Summaries;

export interface StatusEntry<S extends IndexedStatus = IndexedStatus> {
  /** Sorts messages by when they were sent, and conversations by when they were held or ended. */
  readonly sortKey: string;
  readonly summary: Summaries[S];
}

/** The prefix of every sort key at `time`, for use as a bound of a query. */
export const sortKeyAt = (time: number): string => padded(Math.max(Math.floor(time), 0));

/** A pause is left out, since its circuit has raised an alarm already. */
function waitingSince(record: MessageRecord): number {
  const { history, pausedAt = -1, updatedAt } = record;
  return Math.max(lastCommandOf(record)?.at ?? 0, history.find(({ at }) => at > pausedAt)?.at ?? updatedAt);
}

export function summaryOf(record: MessageRecord): MessageSummary {
  const { id, status, rung, attempts, component, conversation, origin } = record;
  return {
    id,
    status,
    rung,
    attempts,
    sentAt: origin.sentAt,
    lastAt: record.history.at(-1)?.at ?? origin.sentAt,
    dueAt: status === 'waiting' || status === 'scheduled' ? record.dueAt : undefined,
    waitingSince: status === 'waiting' ? waitingSince(record) : undefined,
    component,
    conversation,
    kind: record.deathKind,
    error: record.error && { ...brief(record.error), cause: rootCauseOf(record.error) },
    failedAt: earlierFailureOf(record),
    discarded: status === 'discarded' ? discardOf(record) : undefined,
  };
}

const REASON_LENGTH = 200;

function earlierFailureOf({ history }: MessageRecord): number | undefined {
  const at = history.findLast(({ type }) => type === 'aborted' || type === 'died')?.at;
  return at === history.at(-1)?.at ? undefined : at;
}

function discardOf({ history }: MessageRecord): MessageSummary['discarded'] {
  const entry = history.findLast((one) => one.type === 'discarded');
  return entry && { at: entry.at, by: entry.by, reason: trimmed(entry.reason, REASON_LENGTH) };
}

function endingOf({ ended, heldSince, backlog }: ConversationItem): ConversationSummary['ended'] {
  if (!ended || (heldSince !== undefined && backlog.head >= backlog.abandonedBefore)) return undefined;
  const { at, by, error } = ended;
  return { at, by, error: error && { code: error.code, description: trimmed(error.description, REASON_LENGTH) } };
}

export function statusEntryOf(item: VersionedItem): (StatusEntry & { status: IndexedStatus }) | undefined {
  if (item.type === 'conversation') {
    const since = item.heldSince ?? item.ended?.at;
    if (since === undefined) return undefined;
    const summary = { handle: item.handle, since, length: item.backlog.length, ended: endingOf(item) };
    return {
      status: item.heldSince === undefined ? 'ended' : 'held',
      sortKey: `${sortKeyAt(since)} ${item.handle}`,
      summary,
    };
  }
  if (item.type !== 'record' || item.status === 'committed') return undefined;
  // A message that is running with a claim, and has never failed, is no concern of an operator's.
  if (item.claim && item.history.length === 0 && !item.suspect) return undefined;
  const sortKey = `${sortKeyAt(item.origin.sentAt)} ${padded(item.origin.sequence ?? '', 20)} ${item.id}`;
  const status = item.status === 'paused' ? pausedStatusOf(circuitOf(item)) : item.status;
  return { status, sortKey, summary: item.status === 'waiting' ? summaryOnRungOf(item) : summaryOf(item) };
}

/**
 * A waiting message's summary as it was when it came to its rung, so that the index is not rewritten for each attempt.
 * Only its error is kept up to date, for filters. Whoever shows its attempts or times reads the record.
 */
function summaryOnRungOf(record: MessageRecord): MessageSummary {
  const { history, attempts, attemptsOnRung, origin } = record;
  const entry = history.findLast(({ type }) => type !== 'aborted' && type !== 'deferred');
  const lastAt = (entry ?? history[0])?.at ?? origin.sentAt;
  return { ...summaryOf(record), attempts: attempts - attemptsOnRung, lastAt, failedAt: undefined, dueAt: undefined };
}

/** Each circuit's paused messages are a list of their own, so that one can be resumed without reading the others. */
export const pausedStatusOf = (circuit: string) => `paused:${circuit}` as const;

/** DynamoDB sorts by UTF-8 bytes, and JavaScript by UTF-16 units. */
export const compareSortKeys = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));
