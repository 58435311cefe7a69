import { InvalidInputError } from '../../core/model/errors.ts';
import type { IndexWalk } from '../../engine/status-index.ts';
import type { Page } from '../../ports.ts';
import { checkCount } from '../input.ts';
import type { SearchOptions } from './search.ts';

export interface PageOptions extends SearchOptions {
  /** @default 50 */
  readonly limit?: number | undefined;
  /** From the page before, which must have had the same filter and direction. */
  readonly cursor?: string | undefined;
  /** By when they were sent, or for conversations when they were held or ended. */
  readonly oldestFirst?: boolean | undefined;
}

export async function pageOf<Entry extends { readonly sortKey: string }>(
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
