import type { MessageSummary } from '../../core/table/status-index.ts';
import type { Engine } from '../../engine/engine.ts';
import { type Cause, causeOf } from '../rules/cause.ts';
import { type MessageFilter, rangeOf, statusesOf } from '../rules/filter.ts';
import { lastFailureOf, likelyLatestFailures, withLatestAttempts } from './last-failure.ts';
import { matching, type SearchOptions } from './search.ts';
import { walkMessages } from './walk.ts';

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
      waiting.set(cause.key, likelyLatestFailures([...(waiting.get(cause.key) ?? []), message], settings.ladder, now));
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
  for (const message of await withLatestAttempts(engine, [...waiting.values()].flat())) {
    const group = groups.get(causeOf(message).key);
    const lastSeenAt = lastFailureOf(message);
    if (group && lastSeenAt >= group.lastSeenAt) groups.set(group.key, { ...group, lastSeenAt, example: message });
  }
  return { groups: [...groups.values()].sort((a, b) => b.count - a.count), total, ungrouped };
}
