import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { SortedMap } from '../../../shared/memory/sorted-map.ts';

const key = fc.string({ unit: fc.constantFrom('\0', 'a', '\uffff', '😀'), maxLength: 2 });
const changes = fc.array(fc.tuple(key, fc.option(fc.nat(), { nil: undefined })), { size: 'medium' });
const range = fc.record(
  { gt: key, gte: key, lt: key, lte: key, reverse: fc.boolean(), limit: fc.nat(5) },
  { requiredKeys: [] },
);
const compare = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));

test('a range is what filtering and sorting by bytes would give', async () => {
  await fc.assert(
    fc.property(changes, range, (changes, range) => {
      const map = new SortedMap(2);
      for (const [key, value] of changes) map.set(key, value);
      const { gt, gte, lt, lte, reverse, limit } = range;
      const expected = [...new Map(changes)]
        .filter(([, value]) => value !== undefined)
        .filter(([key]) => (gt === undefined || compare(key, gt) > 0) && (gte === undefined || compare(key, gte) >= 0))
        .filter(([key]) => (lt === undefined || compare(key, lt) < 0) && (lte === undefined || compare(key, lte) <= 0))
        .sort(([a], [b]) => (reverse ? compare(b, a) : compare(a, b)));
      expect(map.range(range)).toEqual(expected.slice(0, limit));
    }),
    { numRuns: 1000, seed: 1 },
  );
});
