import { isDeepStrictEqual } from 'node:util';
import { DYNAMODB } from '../model/limits.ts';
import type { Changes, OwnAction } from './changes.ts';
import { addressIn } from './changes.ts';
import { isZero, sum } from './counts.ts';
import type { Values } from './values.ts';
import type { StagedWrite, Write } from './writes.ts';
import { itemKeyOf, operationOf, sameItem } from './writes.ts';

/**
 * One transaction's changes that have the effect of `first` and then `second`, if there are such. `inSequence` says
 * that the second's handler has read what the first staged, so that its checks of those reads are known to hold.
 */
export function mergeChanges(first: Changes, second: Changes, inSequence: boolean): Changes | undefined {
  const actions = mergeLists(first.actions, second.actions, isSameOwnItem, (a, b) =>
    inSequence ? mergeOwn(a, b) : undefined,
  );
  const writes = mergeLists(
    first.writes,
    second.writes,
    (a, b) => sameItem(a, b) === true,
    (a, b) => mergeWrites(a, b, inSequence),
  );
  if (!actions || !writes) return undefined;
  const counts = sum(first.counts, second.counts);
  if (actions.length + writes.length + Number(!isZero(counts)) > DYNAMODB.maxActions) return undefined;
  return {
    kind: first.kind === second.kind ? first.kind : 'commit',
    saved: [...first.saved, ...second.saved],
    actions,
    counts,
    writes,
  };
}

function mergeLists<T>(
  first: readonly T[],
  second: readonly T[],
  isSame: (a: T, b: T) => boolean,
  merge: (a: T, b: T) => T | undefined,
): T[] | undefined {
  const merged = [...first];
  for (const next of second) {
    const index = first.findIndex((earlier) => isSame(earlier, next));
    const earlier = merged[index];
    const both = earlier ? merge(earlier, next) : next;
    if (!both) return undefined;
    merged[earlier ? index : merged.length] = both;
  }
  return merged;
}

const isSameOwnItem = (a: OwnAction, b: OwnAction) => addressIn(a) === addressIn(b);

/** The item ends as the second leaves it, and must now be as the first expects it. */
function mergeOwn(first: OwnAction, second: OwnAction): OwnAction | undefined {
  if (first.type === 'remove' || second.type === 'remove') return undefined;
  return second.type === 'check' ? first : { ...second, expect: first.expect };
}

/** Two writes to one item merge only where no expression has to be evaluated. */
function mergeWrites(first: StagedWrite, second: StagedWrite, inSequence: boolean): StagedWrite | undefined {
  if (first.Update) return second.Update && mergeAdditions(first.Update, second.Update);
  const wasRead = first.checksRead !== undefined || !first.ConditionCheck;
  const isImplied = inSequence && wasRead && second.checksRead === 'only';
  if (operationOf(second)?.ConditionExpression && !isImplied) return undefined;
  if (second.ConditionCheck) return first;
  if (isImplied && first.ConditionCheck && first.checksRead === 'only') return second;
  if (!second.Put) return undefined;

  const { ConditionExpression, ExpressionAttributeNames, ExpressionAttributeValues } = operationOf(first) ?? {};
  const { TableName, Item } = second.Put;
  const Put = { TableName, Item, ConditionExpression, ExpressionAttributeNames, ExpressionAttributeValues };
  return { Put, itemKey: itemKeyOf(first) ?? second.itemKey, checksRead: first.checksRead };
}

type Update = NonNullable<Write['Update']>;

const ONLY_ADDS = /^\s*ADD\s+#?\w+\s+:\w+(\s*,\s*#?\w+\s+:\w+)*\s*$/i;

function mergeAdditions(first: Update, second: Update): Write | undefined {
  const isAlike =
    !first.ConditionExpression &&
    !second.ConditionExpression &&
    first.UpdateExpression === second.UpdateExpression &&
    ONLY_ADDS.test(first.UpdateExpression ?? '') &&
    isDeepStrictEqual(first.ExpressionAttributeNames, second.ExpressionAttributeNames);
  if (!isAlike) return undefined;

  const [ours, theirs] = [first.ExpressionAttributeValues ?? {}, second.ExpressionAttributeValues ?? {}];
  const sums: Values = {};
  for (const name of new Set([...Object.keys(ours), ...Object.keys(theirs)])) {
    if (typeof ours[name] !== 'number' || typeof theirs[name] !== 'number') return undefined;
    const total = ours[name] + theirs[name];
    // A double holds other numbers less exactly than DynamoDB adds them.
    if (![ours[name], theirs[name], total].every(Number.isSafeInteger)) return undefined;
    sums[name] = total;
  }
  return { Update: { ...first, ExpressionAttributeValues: sums } };
}

/** Whether a read gives a value as it was put. A Map comes back as an object, for one, and a small bigint as a number. */
export function readsBackUnchanged(value: unknown): boolean {
  if (value === null || typeof value !== 'object') return value === null || /string|number|boolean/.test(typeof value);
  if (Array.isArray(value) || value instanceof Set) return [...value].every(readsBackUnchanged);
  return Object.getPrototypeOf(value) === Object.prototype && Object.values(value).every(readsBackUnchanged);
}
