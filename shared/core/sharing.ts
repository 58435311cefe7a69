import { type Changes, isZero, sum } from './changes.ts';
import { NO_COUNTS } from './items.ts';
import { addressOf } from './layout.ts';
import { DYNAMODB } from './limits.ts';
import { type Reason, trimmed } from './reason.ts';
import type { Action, Objection } from './transaction.ts';
import { weightOf } from './values.ts';
import { nameOf, type Write, WriteSet } from './writes.ts';

/** One message's part of a shared transaction. */
export interface Share {
  readonly changes: Changes;
  /** A transaction that it was in has been refused whole, so it now gets one of its own. */
  alone?: boolean;
}

// Sizes are estimates.
const ROOM_BYTES = DYNAMODB.maxTransactionBytes * 0.75;

/**
 * Packs shares into transactions that can go at the same time. A share that touches an item which an
 * earlier one touches has to wait, since a transaction may name an item only once.
 */
export function pack<S extends Share>(shares: readonly S[]): { transactions: S[][]; waiting: S[] } {
  const transactions: S[][] = [];
  const waiting: S[] = [];
  const touched = new Set<string>();
  const written = new WriteSet(shares.flatMap(({ changes }) => changes.writes));
  // The running totals take one action, but the happy path has none, and so fits 50 messages and not 49.
  const roomForActions = DYNAMODB.maxActions - (shares.every(({ changes }) => isZero(changes.counts)) ? 0 : 1);
  let open: { shares: S[]; actions: number; bytes: number } | undefined;

  for (const share of shares) {
    const { actions: own, writes } = share.changes;
    const addresses = own.map((action) => addressOf(action.type === 'put' ? action.row.key : action.key));
    if (
      addresses.some((address) => touched.has(address)) ||
      writes.some((write) => (share.alone ? written.mayHave(write) : written.has(write)))
    ) {
      waiting.push(share);
      continue;
    }
    for (const address of addresses) touched.add(address);
    for (const write of writes) written.add(write);

    if (share.alone || isCheaperAlone(share.changes)) {
      transactions.push([share]);
      continue;
    }
    const actions = own.length + writes.length;
    const bytes = weightOf(own.map((action) => action.type === 'put' && action.row.data)) + weightOf(writes);
    if (!open || open.actions + actions > roomForActions || open.bytes + bytes > ROOM_BYTES) {
      open = { shares: [], actions: 0, bytes: 0 };
      transactions.push(open.shares);
    }
    open.shares.push(share);
    open.actions += actions;
    open.bytes += bytes;
  }
  return { transactions, waiting };
}

/** A first delivery that staged nothing is one plain put, which costs half of what a transaction does. */
const isCheaperAlone = ({ actions, writes, counts, firstDelivery }: Changes) =>
  firstDelivery && actions.length === 1 && writes.length === 0 && isZero(counts);

export function actionsOf(shares: readonly Share[]): Action[] {
  const actions = shares.flatMap(({ changes }): Action[] => [
    ...changes.actions,
    ...changes.writes.map((write) => ({ type: 'write', write }) as const),
  ]);
  const by = shares.reduce((counts, { changes }) => sum(counts, changes.counts), NO_COUNTS);
  return isZero(by) ? actions : [...actions, { type: 'count', by }];
}

/** What a cancelled transaction says about one share. */
export type Verdict =
  | { readonly type: 'blameless' }
  | { readonly type: 'busy' | 'faulted'; readonly reason: Reason }
  /** One of our own items has changed since it was read. */
  | { readonly type: 'conflict' }
  | { readonly type: 'objected'; readonly write: Write; readonly onCondition: boolean; readonly reason: Reason };

/** Reads the positional reasons of a cancelled transaction, which are in the order of `actionsOf`. */
export function verdictsOf(shares: readonly Share[], objections: readonly (Objection | undefined)[]): Verdict[] {
  const remaining = [...objections];
  const verdicts = shares.map(({ changes }) =>
    verdictOf(changes.writes, remaining.splice(0, changes.actions.length), remaining.splice(0, changes.writes.length)),
  );
  if (verdicts.some((verdict) => verdict.type !== 'blameless')) return verdicts;
  const reason = remaining[0]?.reason ?? { name: 'TransactionCanceled', message: 'DynamoDB gave no reason.' };
  return verdicts.map(() => ({ type: 'busy', reason }));
}

function verdictOf(
  writes: readonly Write[],
  own: (Objection | undefined)[],
  theirs: (Objection | undefined)[],
): Verdict {
  if (own.some((objection) => objection?.type === 'condition')) return { type: 'conflict' };
  // While one of our items is busy, we cannot know that this attempt still owns the message.
  const ours = own.find((objection) => objection !== undefined);
  if (ours) return { type: ours.type === 'busy' ? 'busy' : 'faulted', reason: ours.reason };

  for (const [index, write] of writes.entries()) {
    const objection = theirs[index];
    if (objection && objection.type !== 'busy') {
      const reason = blame(nameOf(write, index), objection.reason);
      return { type: 'objected', write, onCondition: objection.type === 'condition', reason };
    }
  }
  const busy = theirs.find((objection) => objection !== undefined);
  return busy ? { type: 'busy', reason: busy.reason } : { type: 'blameless' };
}

export const blame = (culprit: string, { name, message }: Reason): Reason => ({
  name,
  message: trimmed(`${culprit} failed: ${message}`, 1000),
});
