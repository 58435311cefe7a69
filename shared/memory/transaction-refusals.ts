import { marshalled } from '../aws/marshalled.ts';
import { DYNAMODB } from '../core/model/limits.ts';
import { reasonFor } from '../core/model/reason.ts';
import { addressOf } from '../core/table/keys.ts';
import type { Row } from '../core/table/rows.ts';
import type { Action } from '../core/table/transaction.ts';
import { weightOf } from '../core/table/values.ts';
import { operationOf, sameItem, type Write } from '../core/table/writes.ts';
import { ONE_ITEM_TWICE } from './tables/transact.ts';

const MAX_KEY_BYTES = { partition: 2048, sort: 1024 };

/** About what a row's attribute names, numbers and index partitions take. */
const ROW_OVERHEAD_BYTES = 128;

/** Why DynamoDB would turn down a whole transaction before looking at any item, if it would. */
export function whyRefused(actions: readonly Action[]): string | undefined {
  if (actions.length > DYNAMODB.maxActions) {
    return `A transaction has at most ${DYNAMODB.maxActions} actions, and this one has ${actions.length}.`;
  }
  if (touchesAnItemTwice(actions)) return ONE_ITEM_TWICE;

  let total = 0;
  for (const action of actions) {
    const flaw = flawIn(action);
    if (flaw) return flaw;
    const bytes = bytesOf(action);
    if (bytes > DYNAMODB.maxItemBytes) return 'Item size has exceeded the maximum allowed size';
    total += bytes;
  }
  return total > DYNAMODB.maxTransactionBytes ? 'Transaction request cannot be larger than 4 MB' : undefined;
}

function touchesAnItemTwice(actions: readonly Action[]): boolean {
  const ours: string[] = [];
  const writes: Write[] = [];
  for (const action of actions) {
    if (action.type === 'write') writes.push(action.write);
    else if (action.type === 'count') ours.push('counter');
    else ours.push(addressOf(action.type === 'put' ? action.row.key : action.key));
  }
  // Two puts to one item pass here. Only their table knows its key, and it refuses them.
  const repeats = (write: Write, index: number) =>
    writes.some((other, at) => at < index && sameItem(write, other) === true);
  return new Set(ours).size < ours.length || writes.some(repeats);
}

function bytesOf(action: Action): number {
  if (action.type === 'write') {
    return weightOf(action.write.Put?.Item ?? action.write.Update?.ExpressionAttributeValues);
  }
  if (action.type !== 'put') return 0;
  const { key, data, indexed } = action.row;
  return ROW_OVERHEAD_BYTES + weightOf(key.pk) + weightOf(data) + weightOf(indexed);
}

function flawIn(action: Action): string | undefined {
  if (action.type === 'put') return flawInKeys(action.row);
  return action.type === 'write' ? flawInWrite(action.write) : undefined;
}

function flawInKeys({ key, indexed }: Row): string | undefined {
  const sortBytes = Math.max(Buffer.byteLength(key.sk), Buffer.byteLength(indexed?.sortKey ?? ''));
  const fits = Buffer.byteLength(key.pk) <= MAX_KEY_BYTES.partition && sortBytes <= MAX_KEY_BYTES.sort;
  return fits ? undefined : 'A key has exceeded the maximum allowed size';
}

/** Expressions are not parsed. Their placeholders are where most mistakes are, and those are checked. */
function flawInWrite(write: Write): string | undefined {
  try {
    marshalled(write);
  } catch (error) {
    return reasonFor(error).message;
  }
  const { ConditionExpression, ExpressionAttributeNames, ExpressionAttributeValues } = operationOf(write) ?? {};
  if (write.Update && !write.Update.UpdateExpression) return 'An Update needs an UpdateExpression';
  if (write.ConditionCheck && !ConditionExpression) return 'A ConditionCheck needs a ConditionExpression';

  const expressions = `${write.Update?.UpdateExpression ?? ''} ${ConditionExpression ?? ''}`;
  return (
    mismatchOf('ExpressionAttributeNames', ExpressionAttributeNames, expressions.match(/#\w+/g) ?? []) ??
    mismatchOf('ExpressionAttributeValues', ExpressionAttributeValues, expressions.match(/:\w+/g) ?? [])
  );
}

function mismatchOf(field: string, given: Record<string, unknown> | undefined, used: string[]): string | undefined {
  // The document client drops a value that is undefined.
  const defined = Object.keys(given ?? {}).filter((name) => given?.[name] !== undefined);
  const missing = used.find((name) => !defined.includes(name));
  if (missing) return `An expression uses ${missing}, which is not defined in ${field}`;
  const unused = defined.find((name) => !used.includes(name));
  if (unused) return `Value provided in ${field} unused in expressions: ${unused}`;
  return given && defined.length === 0 ? `${field} must not be empty` : undefined;
}
