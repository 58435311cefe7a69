import type { Counts } from '../model/items.ts';
import type { Reason } from '../model/reason.ts';
import type { Key } from './keys.ts';
import type { Row } from './rows.ts';
import type { Write } from './writes.ts';

/**
 * One action of a transaction. `expect` is the version that the item must have, or `UNSAVED` when it must not exist.
 * Without it there is no condition.
 */
export type Action =
  | { readonly type: 'put'; readonly row: Row; readonly expect?: string | undefined }
  | { readonly type: 'remove'; readonly key: Key }
  | { readonly type: 'check'; readonly key: Key; readonly expect: string }
  /** Adds to the running totals. A commit has at most one. */
  | { readonly type: 'count'; readonly by: Counts }
  | { readonly type: 'write'; readonly write: Write };

/** Why one action cancelled its commit. `busy` is a throttle or a clash with another transaction. */
export interface CancellationReason {
  readonly type: 'condition' | 'invalid' | 'busy';
  readonly reason: Reason;
}

export type CommitResult =
  | { readonly status: 'committed' }
  /** With one entry for each action, which is empty if that action did not cause the cancellation. */
  | { readonly status: 'cancelled'; readonly reasons: readonly (CancellationReason | undefined)[] }
  /** Turned down whole, for a bad expression, a broken limit, or a missing table or grant. */
  | { readonly status: 'refused'; readonly reason: Reason };
