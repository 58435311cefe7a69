import type { Update } from '@aws-sdk/client-dynamodb';
import { type Counts, NO_COUNTS } from '../core/model/items.ts';
import type { Key } from '../core/table/keys.ts';
import { checkFormat, FORMAT, type StoredItem, storedKey } from './rows.ts';

/** Transactions that touch one item cancel each other, so the totals are spread over as many as one call can read. */
const COUNTERS = 100;

const NAMES = Object.keys(NO_COUNTS) as (keyof Counts)[];

const counterKey = (counter: number): Key => ({ pk: `counter#${counter}`, sk: '#' });

export const counterKeys = (): Key[] => Array.from({ length: COUNTERS }, (_, counter) => counterKey(counter));

export function counterUpdate(table: string, by: Counts): Update {
  return {
    TableName: table,
    Key: storedKey(counterKey(Math.floor(Math.random() * COUNTERS))),
    UpdateExpression: `SET #format = :format ADD ${NAMES.map((name) => `#${name} :${name}`).join(', ')}`,
    ExpressionAttributeNames: Object.fromEntries(['format', ...NAMES].map((name) => [`#${name}`, name])),
    ExpressionAttributeValues: {
      ':format': FORMAT,
      ...Object.fromEntries(NAMES.map((name) => [`:${name}`, { N: String(by[name]) }])),
    },
  };
}

export function totalOf(counters: readonly StoredItem[]): Counts {
  const total = { ...NO_COUNTS };
  for (const counter of counters) {
    checkFormat(counter);
    for (const name of NAMES) total[name] += Number(counter[name]?.N ?? 0);
  }
  return total;
}
