import { chunked } from '../core/model/chunked.ts';
import { keys } from '../core/table/keys.ts';
import type { MessageSummary } from '../core/table/status-index.ts';
import type { Engine } from '../engine/engine.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';
import { type MessageFilter, matches } from './rules/filter.ts';
import { type PayloadTest, payloadTestOf } from './rules/payload-filter.ts';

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

/** Each payload can be 1 MiB, so this bounds the memory, and the reads beyond a limit. */
const PAYLOADS_AT_ONCE = 100;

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
    for (const some of chunked(candidates, PAYLOADS_AT_ONCE)) {
      if (signal?.aborted) return;
      const passed = await Promise.all(some.map(({ summary }) => passes(engine, summary.id, test)));
      const found = some.filter((_, index) => passed[index]);
      read += some.length;
      matched += found.length;
      onSearch?.({ read, matched });
      yield found;
    }
  }
}

async function passes(engine: Engine, id: string, test: PayloadTest): Promise<boolean> {
  const unit = new UnitOfWork(engine);
  await unit.load([keys.message(id)]);
  const message = unit.message(id);
  if (message?.type !== 'record') return false;
  const payload = await unit.payload(keys.message(id), message.payload);
  return payload ? test(payload) : passes(engine, id, test);
}
