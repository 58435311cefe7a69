import { InvalidInputError } from '../../core/model/errors.ts';
import type { DeathKind } from '../../core/model/events.ts';
import { queueName, RETRY_QUEUES, type RungOrDead } from '../../core/model/settings.ts';
import { type MessageSummary, sortKeyAt } from '../../core/table/status-index.ts';
import { causeOf } from './cause.ts';
import { describeError } from './error-text.ts';
import { DEFAULT_STATUSES, LISTED_STATUSES, type ListedStatus } from './statuses.ts';

export const DEATH_KINDS = [
  'rejected',
  'exhausted',
  'outcome-unknown',
  'unplayable',
  'hook-failed',
  'undeliverable',
  'imported',
  'id-conflict',
  'out-of-order',
] as const satisfies readonly DeathKind[];

/** Playing one of these may repeat a commit, so a replay takes it only by its id or by its kind. */
export const isReplayedOnlyIfAsked = (kind: DeathKind | undefined): boolean =>
  kind === 'id-conflict' || kind === 'out-of-order';

/** A message must meet every condition that is given. It is plain JSON, so it can live in a URL. */
export interface MessageFilter {
  /**
   * By default, the status that `queue` implies. If neither is given, `list` and `groups` match dead, waiting and
   * paused messages, and commands match only dead ones.
   */
  readonly status?: ListedStatus | readonly ListedStatus[] | undefined;
  readonly queue?: RungOrDead | undefined;
  readonly component?: string | undefined;
  readonly conversation?: string | undefined;
  readonly kind?: DeathKind | undefined;
  /** Text in the last error's name, code, root cause or the first 300 characters of its message, in any case. */
  readonly error?: string | undefined;
  /** Words that must each be in the id, component, conversation or error, or in who discarded it and why, in any case. */
  readonly search?: string | undefined;
  /**
   * Conditions such as `customer.id=42` or `items[0].sku=A7`: a path into the unwrapped JSON body or a call's arguments,
   * or an attribute's name, and its exact value. Like `body`, it reads each message that the other conditions leave.
   */
  readonly where?: string | readonly string[] | undefined;
  /** Text in the body, in any case. */
  readonly body?: string | undefined;
  /** A group's `key`. */
  readonly cause?: string | undefined;
  /** Inclusive, in milliseconds since 1970. */
  readonly sentAfter?: number | undefined;
  readonly sentBefore?: number | undefined;
}

/** The statuses to read from the status index for a filter. */
export function statusesOf(filter: MessageFilter, purpose: 'query' | 'command'): ListedStatus[] {
  const { status = [], queue, conversation } = filter;
  const given = [...new Set([status].flat())];
  const unknown = given.find((name) => !LISTED_STATUSES.includes(name));
  if (unknown !== undefined) {
    throw new InvalidInputError(`${JSON.stringify(unknown)} is not a status. Use ${LISTED_STATUSES.join(', ')}.`);
  }
  if (given.length > 0) return given;
  if (queue !== undefined) return [queue === 'dead' ? 'dead' : 'waiting'];
  if (purpose === 'command') return ['dead'];
  return conversation === undefined ? [...DEFAULT_STATUSES] : [...DEFAULT_STATUSES, 'parked'];
}

/** The range of sort keys in the status index that a filter can match. */
export const rangeOf = ({ sentAfter, sentBefore }: MessageFilter) => ({
  from: sentAfter === undefined ? undefined : sortKeyAt(sentAfter),
  to: sentBefore === undefined ? undefined : sortKeyAt(sentBefore + 1),
});

/** The queue that a message is on. A paused, parked or finished one is on none. */
function queueOf({ status, rung }: MessageSummary): RungOrDead | undefined {
  if (status === 'dead') return 'dead';
  return status === 'waiting' ? rung : undefined;
}

export function queueNameOf(application: string, message: MessageSummary): string | undefined {
  const queue = queueOf(message);
  return queue === undefined ? undefined : queueName(application, queue);
}

/** Checks the conditions on a summary, except the status, which was already chosen when the index was read. */
export function matches(message: MessageSummary, filter: MessageFilter): boolean {
  const { queue, component, conversation, kind, error, search, cause } = filter;
  const { sentAfter = Number.NEGATIVE_INFINITY, sentBefore = Number.POSITIVE_INFINITY } = filter;
  const errorText = message.error
    ? `${describeError(message.error)}\n${message.error.name}: ${message.error.message}`
    : '';
  const { id, discarded } = message;
  const is = <T>(wanted: T | undefined, actual: T) => wanted === undefined || wanted === actual;
  return (
    is(queue, queueOf(message)) &&
    is(component, message.component) &&
    is(conversation, message.conversation) &&
    is(kind, message.kind) &&
    message.sentAt >= sentAfter &&
    message.sentAt <= sentBefore &&
    (error === undefined || contains(errorText, error)) &&
    hasWords(search, [id, message.component, message.conversation, errorText, discarded?.by, discarded?.reason]) &&
    (cause === undefined || causeOf(message).key === cause)
  );
}

export const contains = (text: string, part: string): boolean => text.toLowerCase().includes(part.toLowerCase());

/** Whether each word of a search is in one of the fields. */
export const hasWords = (search: string | undefined, fields: readonly (string | number | undefined)[]): boolean =>
  search === undefined || search.split(/\s+/).every((word) => contains(fields.join('\n'), word));

/**
 * Whether a message already had its present status at `time`. A command skips messages that died after it began: nobody
 * has seen them, and they may be ones that this command, or another, has just replayed or released.
 */
export const hadStatusAt = ({ status, sentAt, lastAt, waitingSince }: MessageSummary, time: number): boolean =>
  (status === 'parked' ? sentAt : (waitingSince ?? lastAt)) <= time;

/** Reads a queue as people write it: `input`, `dead`, `2`, or its name. */
export function queueNamed(application: string, name: string): RungOrDead {
  const queues: RungOrDead[] = ['input', ...RETRY_QUEUES, 'dead'];
  const wanted = name.toLowerCase().replace(/\.fifo$/, '');
  const queue = queues.find((one) => [String(one), queueName(application, one).toLowerCase()].includes(wanted));
  if (queue !== undefined) return queue;
  throw new InvalidInputError(
    `${JSON.stringify(name)} is not a queue of ${application}. Use input, dead, a number from 0 to 4, or a name such as ${queueName(application, 0)}.`,
  );
}
