import { counterKeys } from '../aws/counters.ts';
import { addressOf } from '../core/table/keys.ts';
import type { Action, CancellationReason, CommitResult } from '../core/table/transaction.ts';
import type { Write } from '../core/table/writes.ts';
import { sameItem } from '../core/table/writes.ts';
import type { Timing } from '../engine/retries.ts';
import { sleep } from '../engine/retries.ts';
import type { MemoryStore } from '../memory/store.ts';
import type { AwsCall, Network } from './process.ts';

/** About what a call takes within one region. The benchmark adds the same. */
export const LATENCY_MS = { call: 5, transaction: 15 } as const;

/** DynamoDB's adapter spreads the running totals over this many items. */
export const COUNTERS = counterKeys().length;

const CONFLICT: CancellationReason = {
  type: 'busy',
  reason: { name: 'TransactionConflict', message: 'Transaction is ongoing for the item' },
};

/** A commit of one of our own items alone is a PutItem. */
export const isTransaction = (actions: readonly Action[]): boolean => actions.length > 1 || actions[0]?.type !== 'put';

/** An item that a commit touches: the address of one of ours, or a handler's write. */
type Touched = string | Write;

const isSameItem = (a: Touched, b: Touched) =>
  typeof a === 'string' || typeof b === 'string' ? a === b : sameItem(a, b) === true;

/** Each call takes its time. A commit that touches an item while a transaction is in progress on it is cancelled. */
export function withLatency(
  { clock, chance, store }: Timing & { readonly store: MemoryStore },
  network: Network,
): Network {
  const inProgress = new Set<readonly Touched[]>();

  /** A put does not say which of its attributes are its key, so it is compared as a delete of the same item. */
  function withKey(write: Write): Write {
    const { TableName, Item } = write.Put ?? {};
    const names = store.tables.keyNamesOf(TableName);
    return names
      ? { Delete: { TableName, Key: Object.fromEntries(names.map((name) => [name, Item?.[name]])) } }
      : write;
  }

  function touchedBy(action: Action): Touched {
    if (action.type === 'write') return withKey(action.write);
    if (action.type === 'count') return `counter ${Math.floor(chance.random() * COUNTERS)}`;
    return addressOf(action.type === 'put' ? action.row.key : action.key);
  }

  async function commit(call: AwsCall, actions: readonly Action[]): Promise<unknown> {
    const touched = actions.map(touchedBy);
    const locked = [...inProgress].flat();
    const reasons = touched.map((item) => (locked.some((other) => isSameItem(item, other)) ? CONFLICT : undefined));
    const cancelled: CommitResult | undefined = reasons.some(Boolean) ? { status: 'cancelled', reasons } : undefined;

    if (!cancelled && isTransaction(actions)) inProgress.add(touched);
    await sleep(clock, isTransaction(actions) ? LATENCY_MS.transaction : LATENCY_MS.call);
    inProgress.delete(touched);
    return network(cancelled ? { ...call, perform: async () => cancelled } : call);
  }

  return async (call) => {
    if (call.method === 'commit') return commit(call, call.args[0] as Action[]);
    await sleep(clock, LATENCY_MS.call);
    return network(call);
  };
}
