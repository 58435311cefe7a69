import { chunked } from '../../core/model/chunked.ts';
import type { MessageSummary } from '../../core/table/status-index.ts';
import type { Engine } from '../../engine/engine.ts';
import { type MessageFilter, matches } from '../rules/filter.ts';
import { payloadTestOf } from '../rules/payload-filter.ts';
import { PAYLOADS_PER_READ, readWithPayload } from './read.ts';

export interface SearchProgress {
  /** How many messages' payloads have been read so far. */
  readonly read: number;
  readonly matched: number;
}

export interface SearchOptions {
  /** Called as payloads are read for a filter's `where` or `body`. */
  readonly onSearch?: ((progress: SearchProgress) => void) | undefined;
  readonly signal?: AbortSignal | undefined;
}

/**
 * Keeps those entries of the status index that a filter matches, in order. It reads payloads only if the filter asks
 * about them, and only as far as the caller goes on. It ends early, with no error, when the signal aborts.
 */
export async function* matching<Entry extends { readonly summary: MessageSummary }>(
  engine: Engine,
  runs: AsyncIterable<Entry[]>,
  filter: MessageFilter,
  { onSearch, signal }: SearchOptions,
): AsyncGenerator<Entry[]> {
  const test = payloadTestOf(filter);
  let [read, matched] = [0, 0];
  for await (const run of runs) {
    if (signal?.aborted) return;
    const candidates = run.filter(({ summary }) => matches(summary, filter));
    if (!test) {
      yield candidates;
      continue;
    }
    for (const some of chunked(candidates, PAYLOADS_PER_READ)) {
      if (signal?.aborted) return;
      const passes = ({ summary }: Entry) =>
        readWithPayload(engine, summary.id).then(({ payload }) => payload && test(payload));
      const passed = await Promise.all(some.map(passes));
      const found = some.filter((_, index) => passed[index]);
      read += some.length;
      matched += found.length;
      onSearch?.({ read, matched });
      yield found;
    }
  }
}
