import pMap from 'p-map';
import type { Reason } from '../core/model/reason.ts';
import { blame } from '../core/table/cancellation.ts';
import type { Changes } from '../core/table/changes.ts';
import { keys } from '../core/table/keys.ts';
import type { Action } from '../core/table/transaction.ts';
import { nameOf } from '../core/table/writes.ts';
import type { Ports } from '../ports.ts';

/**
 * DynamoDB does not say why it refused a whole transaction, so its parts are tried out beside a condition that
 * can never hold. Resolves to what is wrong with the handler's writes, or to nothing if the fault is not theirs.
 */
export async function diagnoseRefusal(
  { store, chance }: Ports,
  { actions, writes }: Changes,
): Promise<Reason | undefined> {
  async function refusalOf(parts: readonly Action[]): Promise<Reason | undefined> {
    const result = await store.commit([
      { type: 'check', key: keys.payload(chance.token()), expect: 'never' },
      ...parts,
    ]);
    return result.status === 'refused' ? result.reason : undefined;
  }

  if (writes.length === 0 || (await refusalOf(actions))) return undefined;
  const theirs = writes.map((write) => ({ type: 'write', write }) as const);
  const faults = await pMap(
    theirs,
    async (part, index) => {
      const reason = await refusalOf([part]);
      return reason && blame(nameOf(part.write, index), reason);
    },
    { concurrency: 8 },
  );
  const fault = faults.find(Boolean);
  if (fault) return fault;
  const together = await refusalOf([...actions, ...theirs]);
  return together && blame('The transaction as a whole', together);
}
