import type { Read } from '../core/table/reads.ts';
import type { HandlerRun } from '../engine/committer.ts';
import type { Transaction } from './api/transaction.ts';

/** One run of user code. */
export interface Ran extends HandlerRun {
  readonly tx: Transaction;
  readonly reads: readonly Read[];
  readonly startedAt: number;
  /** What it threw, or why its commit failed. */
  readonly error?: unknown;
}
