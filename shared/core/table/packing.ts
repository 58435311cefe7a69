import { NO_COUNTS } from '../model/items.ts';
import { DYNAMODB } from '../model/limits.ts';
import type { Changes } from './changes.ts';
import { addressIn } from './changes.ts';
import { isZero, sum } from './counts.ts';
import type { Action } from './transaction.ts';
import { weightOf } from './values.ts';
import { WriteSet } from './writes.ts';

/** One message's part of a shared transaction. */
export interface TransactionPart {
  readonly changes: Changes;
  /** DynamoDB refused a transaction with this part in it and did not say why, so it now gets one of its own. */
  alone?: boolean;
  /** Another process is writing to one of its items. A cancelled transaction is billed whole, so it gets its own. */
  contended?: boolean;
}

// Our sizes are estimates, so a quarter of DynamoDB's limit is left free.
export const ROOM_BYTES = DYNAMODB.maxTransactionBytes * 0.75;

/**
 * Packs parts into transactions that can be sent at the same time. A part that touches the same item as an earlier one
 * has to wait, because a transaction may name an item only once, and two transactions would cancel each other.
 */
export function pack<S extends TransactionPart>(parts: readonly S[]): { transactions: S[][]; waiting: S[] } {
  const transactions: S[][] = [];
  const waiting: S[] = [];
  const touched = new Set<string>();
  const written = new WriteSet(parts.flatMap(({ changes }) => changes.writes));
  // The running totals take one action, but only if they change. So 50 healthy messages with one write each fit.
  const roomForActions = DYNAMODB.maxActions - (parts.every(({ changes }) => isZero(changes.counts)) ? 0 : 1);
  let open: { parts: S[]; actions: number; bytes: number } | undefined;

  for (const part of parts) {
    const { actions: own, writes } = part.changes;
    const addresses = own.map(addressIn);
    if (
      addresses.some((address) => touched.has(address)) ||
      writes.some((write) => (part.alone ? written.mayHave(write) : written.has(write)))
    ) {
      waiting.push(part);
      continue;
    }
    for (const address of addresses) touched.add(address);
    for (const write of writes) written.add(write);

    if (part.alone || part.contended || isCheaperAlone(part.changes)) {
      transactions.push([part]);
      continue;
    }
    const actions = own.length + writes.length;
    const bytes = bytesOf(part.changes);
    if (!open || open.actions + actions > roomForActions || open.bytes + bytes > ROOM_BYTES) {
      open = { parts: [], actions: 0, bytes: 0 };
      transactions.push(open.parts);
    }
    open.parts.push(part);
    open.actions += actions;
    open.bytes += bytes;
  }
  return { transactions, waiting };
}

export const bytesOf = ({ actions, writes }: Changes): number =>
  weightOf(actions.map((action) => action.type === 'put' && action.row.data)) + weightOf(writes);

/** A first delivery that staged nothing is one plain put, which costs half of what a transaction does. */
const isCheaperAlone = ({ actions, writes, counts, kind }: Changes) =>
  kind === 'first-commit' && actions.length === 1 && writes.length === 0 && isZero(counts);

export function actionsOf(parts: readonly TransactionPart[]): Action[] {
  const actions = parts.flatMap(({ changes }): Action[] => [
    ...changes.actions,
    ...changes.writes.map((write) => ({ type: 'write', write }) as const),
  ]);
  const by = parts.reduce((counts, { changes }) => sum(counts, changes.counts), NO_COUNTS);
  return isZero(by) ? actions : [...actions, { type: 'count', by }];
}
