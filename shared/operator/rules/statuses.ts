import type { MessageRecord } from '../../core/model/items.ts';

interface Traits {
  /** Whether `list` and `groups` include it when they are given no status. */
  readonly inDefaultQuery: boolean;
  /** Whether `watch` reads it. One that `may-commit` is also watched for leaving the index, as a commit does. */
  readonly watched: 'may-commit' | 'yes' | 'no';
}

/** Every status that can be listed. Committed messages can be found only by id. */
const STATUSES = {
  dead: { inDefaultQuery: true, watched: 'yes' },
  waiting: { inDefaultQuery: true, watched: 'may-commit' },
  paused: { inDefaultQuery: true, watched: 'may-commit' },
  parked: { inDefaultQuery: false, watched: 'no' },
  scheduled: { inDefaultQuery: false, watched: 'no' },
  discarded: { inDefaultQuery: false, watched: 'yes' },
  compensated: { inDefaultQuery: false, watched: 'yes' },
} as const satisfies Record<Exclude<MessageRecord['status'], 'committed'>, Traits>;

export type ListedStatus = keyof typeof STATUSES;

export const LISTED_STATUSES = Object.keys(STATUSES) as readonly ListedStatus[];

export const DEFAULT_STATUSES = LISTED_STATUSES.filter((status) => STATUSES[status].inDefaultQuery);

export const WATCHED_STATUSES = LISTED_STATUSES.filter((status) => STATUSES[status].watched !== 'no');

export const mayCommitFrom = (status: ListedStatus): boolean => STATUSES[status].watched === 'may-commit';
