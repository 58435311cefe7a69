import pMap from 'p-map';
import type { Reason } from '../core/model/reason.ts';
import { blame } from '../core/table/cancellation.ts';
import type { Changes } from '../core/table/changes.ts';
import { keys } from '../core/table/keys.ts';
import type { Action } from '../core/table/transaction.ts';
import { nameOf } from '../core/table/writes.ts';
import type { Ports } from '../ports.ts';

/**
 * DynamoDB does not say which action made it refuse a transaction. So each is sent again beside a condition that always
 * fails, which writes nothing. Resolves to what is wrong with the handler's writes, if anything is.
 */
export async function diagnoseRefusal(
  { store, chance }: Ports,
  { actions, writes }: Changes,
): Promise<Reason | undefined> {
  async function refusalOf(candidates: readonly Action[]): Promise<Reason | undefined> {
    const result = await store.commit([
      { type: 'check', key: keys.payload(chance.token()), expect: 'never' },
      ...candidates,
    ]);
    return result.status === 'refused' ? result.reason : undefined;
  }

  if (writes.length === 0 || (await refusalOf(actions))) return undefined;
  const writeActions = writes.map((write) => ({ type: 'write', write }) as const);
  const faults = await pMap(
    writeActions,
    async (action, index) => {
      const reason = await refusalOf([action]);
      return reason && blame(nameOf(action.write, index), reason);
    },
    { concurrency: 8 },
  );
  const fault = faults.find(Boolean);
  if (fault) return fault;
  const together = await refusalOf([...actions, ...writeActions]);
  return together && blame('The transaction as a whole', together);
}
