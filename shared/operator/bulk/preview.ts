import type { Engine } from '../../engine/engine.ts';
import type { Seen } from '../commands/seen.ts';
import { checkCount } from '../input.ts';
import { type Groups, groupByCause } from '../queries/groups.ts';
import type { SearchOptions } from '../queries/search.ts';
import { addIfRoom, type Change } from './report.ts';
import { isOne, pickerFor, type Selection } from './selection.ts';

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
      if (change) addIfRoom(changed, { id, message: change });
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
