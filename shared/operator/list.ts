import { conversationsNeedFifo } from '../core/message/outgoing.ts';
import { InvalidInputError } from '../core/model/errors.ts';
import { queueName } from '../core/model/settings.ts';
import type { ConversationSummary, MessageSummary, StatusEntry } from '../core/table/status-index.ts';
import type { Engine } from '../engine/engine.ts';
import { type IndexWalk, walkStatusIndex } from '../engine/status-index.ts';
import type { Page, Ports } from '../ports.ts';
import { lastFailureOf, likeliestLast, upToDate } from './last-failure.ts';
import { checkCount } from './pace.ts';
import { type Cause, causeOf } from './rules/cause.ts';
import { hasWords, type MessageFilter, queueOf, rangeOf, statusesOf } from './rules/filter.ts';
import { matching, type SearchOptions } from './search.ts';
import { listedRevisionOf } from './seen.ts';
import { walkMessages } from './walk.ts';

export interface PageOptions extends SearchOptions {
  /** @default 50 */
  readonly limit?: number | undefined;
  /** From the page before, which must have had the same filter and direction. */
  readonly cursor?: string | undefined;
  /** By when they were sent, or for conversations when they were held or ended. */
  readonly oldestFirst?: boolean | undefined;
}

export interface ConversationPageOptions extends PageOptions {
  /** @default 'held' */
  readonly status?: 'held' | 'ended' | undefined;
  /** Words that must each be in the handle, in who ended it, or in its error's code or description, in any case. */
  readonly search?: string | undefined;
}

export interface ListedMessage extends MessageSummary {
  /** The name of the queue that it is on. A paused, parked or finished message is on none. */
  readonly queue: string | undefined;
  /** The `key` of its group in `groups`. */
  readonly cause: string;
  /** Pass it to a command, which then applies only if the message has not changed since this list. */
  readonly revision: string;
}

export interface Group extends Cause {
  readonly count: number;
  /** How many of `count` are dead. */
  readonly dead: number;
  /** The earliest and the latest of its messages' last failures. The earliest may be an earlier one on the same rung. */
  readonly firstSeenAt: number;
  readonly lastSeenAt: number;
  /** The message that failed last. */
  readonly example: MessageSummary;
  /** A filter for any verb that matches the messages of this group. */
  readonly filter: MessageFilter;
}

export interface Groups {
  /** The largest first. */
  readonly groups: readonly Group[];
  /** The number of matching messages. */
  readonly total: number;
  /** Those that are in no group, because there were too many different causes. */
  readonly ungrouped: number;
}

/** Errors that quote free text can give every message a cause of its own, so the number of groups is capped. */
const MAX_GROUPS = 1000;

export async function listMessages(
  engine: Engine,
  filter: MessageFilter,
  options: PageOptions,
): Promise<Page<ListedMessage>> {
  const { ports } = engine;
  const statuses = statusesOf(filter, 'query');
  const page = await pageOf(options, (walk) =>
    matching(engine, walkMessages(ports, statuses, { ...rangeOf(filter), ...walk }), filter, options),
  );
  const indexed = page.entries.map(({ summary }) => summary);
  const entries = (await upToDate(engine, indexed)).map((summary) => {
    const rung = queueOf(summary);
    const queue = rung === undefined ? undefined : queueName(ports.settings.application, rung);
    return { ...summary, queue, cause: causeOf(summary).key, revision: listedRevisionOf(summary) };
  });
  return { entries, cursor: page.cursor };
}

export async function listConversations(
  ports: Ports,
  { status = 'held', search, ...options }: ConversationPageOptions,
): Promise<Page<ConversationSummary>> {
  if (!ports.settings.fifo) throw conversationsNeedFifo();
  const isWanted = ({ summary: { handle, ended } }: StatusEntry<typeof status>) =>
    hasWords(search, [handle, ended?.by, ended?.error?.code, ended?.error?.description]);
  const page = await pageOf(options, async function* (walk) {
    for await (const run of walkStatusIndex(ports, [status], walk)) yield run.filter(isWanted);
  });
  return { entries: page.entries.map(({ summary }) => summary), cursor: page.cursor };
}

async function pageOf<Entry extends { readonly sortKey: string }>(
  { limit = 50, cursor, oldestFirst, signal }: PageOptions,
  find: (walk: IndexWalk) => AsyncIterable<Entry[]>,
): Promise<Page<Entry>> {
  checkCount('The limit', limit);
  const after = cursor ? Buffer.from(cursor, 'base64url').toString() : undefined;
  if (after !== undefined && !/^\d{15} /.test(after)) throw new InvalidInputError('That is not a cursor from a list.');

  let found: Entry[] = [];
  // Read one entry more than the page holds, to learn whether there is a next page.
  for await (const run of find({ after, newestFirst: !oldestFirst, expected: limit + 1 })) {
    signal?.throwIfAborted();
    found = found.concat(run);
    if (found.length > limit) break;
  }
  signal?.throwIfAborted();
  const last = found.length > limit ? found[limit - 1] : undefined;
  return { entries: found.slice(0, limit), cursor: last && Buffer.from(last.sortKey).toString('base64url') };
}

export async function groupMessages(engine: Engine, filter: MessageFilter, options: SearchOptions): Promise<Groups> {
  const status = statusesOf(filter, 'query');
  async function* found() {
    const runs = walkMessages(engine.ports, status, rangeOf(filter));
    for await (const run of matching(engine, runs, filter, options)) for (const { summary } of run) yield summary;
    options.signal?.throwIfAborted();
  }
  return groupByCause(engine, found(), { ...filter, status });
}

export async function groupByCause(
  engine: Engine,
  messages: AsyncIterable<MessageSummary>,
  filter: MessageFilter,
): Promise<Groups> {
  const groups = new Map<string, Group>();
  const { settings, clock } = engine.ports;
  const now = clock.now();
  const waiting = new Map<string, MessageSummary[]>();
  let [total, ungrouped] = [0, 0];
  for await (const message of messages) {
    const cause = causeOf(message);
    const group = groups.get(cause.key);
    total++;
    if (!group && groups.size === MAX_GROUPS) {
      ungrouped++;
      continue;
    }
    if (message.status === 'waiting') {
      waiting.set(cause.key, likeliestLast([...(waiting.get(cause.key) ?? []), message], settings.ladder, now));
    }
    const failedAt = lastFailureOf(message);
    const example = group && group.lastSeenAt > failedAt ? group.example : message;
    groups.set(cause.key, {
      ...cause,
      count: (group?.count ?? 0) + 1,
      dead: (group?.dead ?? 0) + Number(message.status === 'dead'),
      firstSeenAt: Math.min(group?.firstSeenAt ?? failedAt, failedAt),
      lastSeenAt: lastFailureOf(example),
      example,
      filter: group?.filter ?? { ...filter, cause: cause.key },
    });
  }
  for (const message of await upToDate(engine, [...waiting.values()].flat())) {
    const group = groups.get(causeOf(message).key);
    const lastSeenAt = lastFailureOf(message);
    if (group && lastSeenAt >= group.lastSeenAt) groups.set(group.key, { ...group, lastSeenAt, example: message });
  }
  return { groups: [...groups.values()].sort((a, b) => b.count - a.count), total, ungrouped };
}
