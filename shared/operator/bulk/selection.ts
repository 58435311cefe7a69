import { isMessageId } from '../../core/message/message.ts';
import { chunked } from '../../core/model/chunked.ts';
import { InvalidInputError } from '../../core/model/errors.ts';
import type { MessageItem } from '../../core/model/items.ts';
import { keys } from '../../core/table/keys.ts';
import { rowOf } from '../../core/table/rows.ts';
import { type MessageSummary, summaryOf } from '../../core/table/status-index.ts';
import type { Engine } from '../../engine/engine.ts';
import { UnitOfWork } from '../../engine/unit-of-work.ts';
import { changeSince, listedRevisionOf, revisionOf, type Seen } from '../commands/seen.ts';
import { IDS_PER_READ } from '../queries/read.ts';
import { matching, type SearchOptions } from '../queries/search.ts';
import { walkMessages } from '../queries/walk.ts';
import {
  hadStatusAt,
  isReplayedOnlyIfAsked,
  type MessageFilter,
  matches,
  rangeOf,
  statusesOf,
} from '../rules/filter.ts';
import { payloadTestOf } from '../rules/payload-filter.ts';
import type { Task } from './bulk.ts';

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

export const idAndRevisionOf = (one: string | Seen): { id: string; seen: string | undefined } =>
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

async function* byIds(engine: Engine, ids: readonly (string | Seen)[], newestFirst = false): AsyncGenerator<Picked> {
  const distinct = [...new Map(ids.map(idAndRevisionOf).map(({ id, seen }) => [id, seen]))];
  const found: (Picked & { sortKey: string })[] = [];
  for (const some of chunked(distinct, IDS_PER_READ)) {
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
