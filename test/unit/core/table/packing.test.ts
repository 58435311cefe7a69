import { expect, test } from 'vitest';
import { NO_COUNTS } from '../../../../shared/core/model/items.ts';
import { keys } from '../../../../shared/core/table/keys.ts';
import { actionsOf, pack } from '../../../../shared/core/table/packing.ts';

const update = (id, TableName = 'Accounts') => ({ Update: { TableName, Key: { id } } });
const put = (id, text = '') => ({ Put: { TableName: 'Accounts', Item: { id, text } } });

/** A message's receipt, and its handler's writes. */
const part = (id, writes = [update(id)], { alone = false, dead = 0 } = {}) => ({
  alone,
  changes: {
    kind: 'first-commit',
    actions: [{ type: 'put', row: { key: keys.message(id), data: '{}' } }],
    counts: { ...NO_COUNTS, dead },
    writes,
  },
});
const many = (length, make = part) => Array.from({ length }, (_, index) => make(String(index)));

test.each([
  ['unrelated messages share a transaction', many(3), [3], 0],
  ['100 actions fill one', many(51), [50, 1], 0],
  ['the running totals take one action', many(50, (id) => part(id, [update(id)], { dead: 1 })), [49, 1], 0],
  ['3 MiB fill one', many(11, (id) => part(id, [put(id, 'x'.repeat(300_000))])), [10, 1], 0],
  ['receipts with no writes go alone, which is cheaper', many(2, (id) => part(id, [])), [1, 1], 0],
  ['a part that was refused goes alone', [part('a'), part('b', [update('b')], { alone: true }), part('c')], [2, 1], 0],
  ['a second change to one of our items waits', [part('a'), part('a', [update('b')])], [1], 1],
  ["a second write to a handler's item waits", [part('a'), part('b', [put('a')])], [1], 1],
  ['one key in two tables is two items', [part('a'), part('b', [update('a', 'Audit')])], [2], 0],
  ['two puts are assumed to differ', [part('a', [put('x')]), part('b', [put('x')])], [2], 0],
  ['unless one was refused', [part('a', [put('x')]), part('b', [put('x')], { alone: true })], [1], 1],
])('%s', (_, parts, sizes, waiting) => {
  const packed = pack(parts);
  expect(packed.transactions.map((transaction) => transaction.length)).toEqual(sizes);
  expect(packed.waiting).toEqual(parts.slice(parts.length - waiting));
});

test("a transaction adds up its parts' totals in one last action", () => {
  const actions = actionsOf(many(2, (id) => part(id, [update(id)], { dead: 1 })));
  expect(actions.map(({ type }) => type)).toEqual(['put', 'write', 'put', 'write', 'count']);
  expect(actions.at(-1).by).toEqual({ ...NO_COUNTS, dead: 2 });
});
