import { isMessageId } from '../core/message/message.ts';
import { InvalidInputError } from '../core/model/errors.ts';
import type { MessageItem } from '../core/model/items.ts';
import { keys } from '../core/table/keys.ts';
import { rowOf } from '../core/table/rows.ts';
import { type MessageSummary, summaryOf } from '../core/table/status-index.ts';
import type { Engine } from '../engine/engine.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';
import { type Change, MAX_PROBLEMS, type Task } from './bulk.ts';
import { type Groups, groupByCause } from './list.ts';
import { checkCount } from './pace.ts';
import {
  hadStatusAt,
  isReplayedOnlyIfAsked,
  type MessageFilter,
  matches,
  rangeOf,
  statusesOf,
} from './rules/filter.ts';
import { payloadTestOf } from './rules/payload-filter.ts';
import { matching, type SearchOptions } from './search.ts';
import { changeSince, listedRevisionOf, revisionOf, type Seen } from './seen.ts';
import { walkMessages } from './walk.ts';

/**
 * One message, some, whatever a filter matches, or all that are dead. A message that is given as it was seen, with
 * its `revision`, is skipped if it has changed since.
 */
export type Selection =
  | string
  | Seen
  | { readonly ids: readonly (string | Seen)[] }
  | (({ readonly filter: MessageFilter } | { readonly all: true }) & {
      /**
       * Messages that have died or been changed since then are left alone.
       * @default when the verb starts
       */
      readonly asOf?: number | undefined;
      /** From `preview`: the messages that it found. No other is taken. */
      readonly seen?: readonly Seen[] | undefined;
    });

export interface PreviewOptions extends SearchOptions {
  readonly limit?: number | undefined;
  /** Counts as a replay or move would, leaving out the kinds `id-conflict` and `out-of-order`. */
  readonly toReplay?: boolean | undefined;
}

/** The messages that a command would change. */
export interface Preview extends Groups {
  /** Pass this to the command, so that it takes only what was counted, and nothing that has changed since. */
  readonly selection: Selection;
  /** Not in `total`, because they have already changed since they were seen. The first 1,000. */
  readonly changed: readonly Change[];
  /** Not in `total`, because a replay leaves their kind out. */
  readonly leftOut: number;
}

export interface Picked extends Task {
  /** Missing for an id that has no record. */
  readonly summary: MessageSummary | undefined;
  /** The current revision. Missing for an unknown id. */
  readonly revision: string | undefined;
  /** The revision that the caller saw, or the time at which they saw the message. */
  readonly seen: string | number | undefined;
  /** How it has changed since, if that is known already. */
  readonly change?: string | undefined;
}

/** Finds the messages of a selection, as of one moment. */
export interface Picker {
  readonly selection: Exclude<Selection, string | Seen>;
  /** The candidates, by when they were sent. */
  pick(newestFirst?: boolean, expected?: number): AsyncGenerator<Picked>;
  /** Whether the selection includes the message as it is stored now. The index that `pick` reads may be out of date. */
  covers(message: MessageItem | undefined): boolean;
  /** Whether a replay or move skips a candidate, because its kind must be asked for explicitly. */
  leavesOut(picked: Picked): boolean;
}

export const isOne = (selection: Selection): selection is string | Seen =>
  typeof selection === 'string' || 'id' in selection;

export const named = (one: string | Seen): { id: string; seen: string | undefined } =>
  typeof one === 'string' ? { id: one, seen: undefined } : { id: one.id, seen: one.revision };

export function pickerFor(engine: Engine, given: Selection, search: SearchOptions): Picker {
  const selection = isOne(given) ? { ids: [given] } : given;
  if ('ids' in selection) {
    const pick: Picker['pick'] = (newestFirst) => byIds(engine, selection.ids, newestFirst);
    return { selection, pick, covers: () => true, leavesOut: () => false };
  }

  const chosen = 'filter' in selection ? selection.filter : selection.all === true ? {} : undefined;
  if (!chosen) throw new InvalidInputError('Say which messages: by ids, by a filter, or all.');
  const status = statusesOf(chosen, 'command');
  const filter = { ...chosen, status };
  const { asOf = engine.ports.clock.now(), seen } = selection;
  // `covers` cannot see a payload, so a command must notice an edit since the search by the time instead.
  const seenAt = payloadTestOf(filter) ? asOf : selection.asOf;
  const wanted = (summary: MessageSummary) =>
    status.some((one) => one === summary.status) && matches(summary, filter) && hadStatusAt(summary, asOf);
  return {
    selection: { filter, asOf, ...(seen && { seen }) },
    // A record's sort key in the status index never changes, so one pass cannot find a message twice.
    async *pick(newestFirst, expected) {
      if (seen) return yield* byIds(engine, seen, newestFirst);
      const runs = walkMessages(engine.ports, status, { ...rangeOf(filter), newestFirst, expected });
      for await (const run of matching(engine, runs, filter, search)) {
        for (const { summary } of run) {
          const { id, conversation } = summary;
          if (wanted(summary)) yield { id, conversation, summary, revision: listedRevisionOf(summary), seen: seenAt };
        }
      }
    },
    covers: (message) => message?.type === 'record' && wanted(summaryOf(message)),
    leavesOut: ({ summary, change }) => !change && filter.kind === undefined && isReplayedOnlyIfAsked(summary?.kind),
  };
}

const IDS_PER_READ = 1000;

async function* byIds(engine: Engine, ids: readonly (string | Seen)[], newestFirst = false): AsyncGenerator<Picked> {
  const distinct = [...new Map(ids.map(named).map(({ id, seen }) => [id, seen]))];
  const found: (Picked & { sortKey: string })[] = [];
  while (distinct.length > 0) {
    const some = distinct.splice(0, IDS_PER_READ);
    const unit = new UnitOfWork(engine);
    await unit.load(
      some
        .map(([id]) => id)
        .filter(isMessageId)
        .map(keys.message),
    );
    for (const [id, seen] of some) {
      const message = unit.message(id);
      found.push({
        id,
        conversation: message?.conversation,
        summary: message?.type === 'record' ? summaryOf(message) : undefined,
        revision: message && revisionOf(message),
        seen,
        change: message && seen !== undefined ? changeSince(message, seen) : undefined,
        sortKey: (message && rowOf(message, engine.ports.settings).indexed?.sortKey) ?? '',
      });
    }
  }
  found.sort((a, b) => (a.sortKey === b.sortKey ? 0 : a.sortKey < b.sortKey ? -1 : 1));
  yield* newestFirst ? found.reverse() : found;
}

/**
 * A preview lists at most this many ids. Beyond that it gives only its time, so that memory and requests stay small.
 */
const MAX_SEEN = 1000;

export async function preview(
  engine: Engine,
  given: Selection,
  { limit, signal, onSearch, toReplay }: PreviewOptions,
): Promise<Preview> {
  checkCount('The limit', limit);
  const { selection, pick, leavesOut } = pickerFor(engine, given, { signal, onSearch });
  const isFilter = 'filter' in selection;
  const found: (string | Seen)[] = [];
  const changed: Change[] = [];
  let leftOut = 0;
  let lastSentAt: number | undefined;
  async function* summaries() {
    let count = 0;
    for await (const picked of pick(false, limit)) {
      signal?.throwIfAborted();
      const { id, summary, seen, change } = picked;
      const revision = typeof seen === 'string' ? seen : picked.revision;
      if (!isFilter || found.length <= MAX_SEEN) found.push(revision === undefined ? id : { id, revision });
      lastSentAt = summary?.sentAt ?? lastSentAt;
      if (toReplay && leavesOut(picked)) {
        leftOut++;
        continue;
      }
      if (change && changed.length < MAX_PROBLEMS) changed.push({ id, message: change });
      if (summary && !change) yield summary;
      if (++count === limit) return;
    }
    signal?.throwIfAborted();
  }
  const counted = { ...(await groupByCause(engine, summaries(), isFilter ? selection.filter : {})), changed, leftOut };
  if (!isFilter) return { ...counted, selection: isOne(given) ? (found[0] ?? given) : { ids: found } };
  const seen = found.length <= MAX_SEEN ? found.filter((one) => typeof one !== 'string') : undefined;
  // Stop at the last message that was counted. Otherwise, if somebody else takes those, a limit would move on to
  // messages that the caller never saw.
  return { ...counted, selection: { ...selection, filter: { ...selection.filter, sentBefore: lastSentAt }, seen } };
}
