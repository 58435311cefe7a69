import type { Update } from '@aws-sdk/client-dynamodb';
import { type Counts, NO_COUNTS } from '../core/model/items.ts';
import { sum } from '../core/table/counts.ts';
import { FORMATS } from '../core/table/format.ts';
import type { Key } from '../core/table/keys.ts';
import { checkFormat, type StoredItem, storedKey } from './rows.ts';

/** Transactions that touch one item cancel each other, so the totals are spread over as many as one call can read. */
const COUNTERS = 100;

const NAMES = ['dead', 'held', 'parked', 'staleCopies'] as const;

/** Before a circuit's name, in the name of the attribute that counts its paused messages. */
const PAUSED = 'paused:';

const counterKey = (counter: number): Key => ({ pk: `counter#${counter}`, sk: '#' });

export const counterKeys = (): Key[] => Array.from({ length: COUNTERS }, (_, counter) => counterKey(counter));

export function counterUpdate(table: string, by: Counts): Update {
  const amounts = [
    ...NAMES.map((name) => [name, by[name]] as const),
    ...Object.entries(by.pausedBy ?? {}).map(([circuit, amount]) => [PAUSED + circuit, amount] as const),
  ];
  return {
    TableName: table,
    Key: storedKey(counterKey(Math.floor(Math.random() * COUNTERS))),
    UpdateExpression: `SET #format = :format ADD ${amounts.map((_, index) => `#n${index} :n${index}`).join(', ')}`,
    ExpressionAttributeNames: {
      '#format': 'format',
      ...Object.fromEntries(amounts.map(([name], index) => [`#n${index}`, name])),
    },
    ExpressionAttributeValues: {
      ':format': { N: String(FORMATS.oldest) },
      ...Object.fromEntries(amounts.map(([, amount], index) => [`:n${index}`, { N: String(amount) }])),
    },
  };
}

export const totalOf = (counters: readonly StoredItem[]): Counts => counters.map(countsIn).reduce(sum, NO_COUNTS);

function countsIn(counter: StoredItem): Counts {
  checkFormat(counter);
  const amountOf = (name: string) => Number(counter[name]?.N ?? 0);
  const paused = Object.keys(counter).filter((name) => name.startsWith(PAUSED));
  return {
    ...NO_COUNTS,
    ...Object.fromEntries(NAMES.map((name) => [name, amountOf(name)])),
    pausedBy: Object.fromEntries(paused.map((name) => [name.slice(PAUSED.length), amountOf(name)])),
  };
}
