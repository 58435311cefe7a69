import { beforeEach, describe, expect, it } from 'vitest';
import { type BacklogEntry, FRESH, NO_COUNTS, UNSAVED } from '../../shared/core/model/items.ts';
import { DYNAMODB, LIMITS } from '../../shared/core/model/limits.ts';
import { keyOf, keys } from '../../shared/core/table/keys.ts';
import { sortKeyAt, summaryOf } from '../../shared/core/table/status-index.ts';
import type { Action } from '../../shared/core/table/transaction.ts';
import type { Write } from '../../shared/core/table/writes.ts';
import type { SortKeyRange, Store } from '../../shared/ports.ts';
import { NOW, put, receipt, record, SETTINGS, times } from './fixtures.ts';

export interface StoreSubject {
  /** Empty. */
  readonly store: Store;
  /** A user's empty table, with the key `id`. */
  readonly table: string;
  /** The items that handlers' puts have left in it. */
  userItems(): Promise<unknown[]>;
}

/** No item in the user's table meets it. */
export const UNMET_CONDITION = 'attribute_exists(absent)';

export function storeContract(create: () => Promise<StoreSubject>): void {
  describe('the store', () => {
    let subject: StoreSubject;
    let store: Store;
    beforeEach(async () => {
      subject = await create();
      store = subject.store;
    });

    const save = async (...actions: Action[]) => expect(await store.commit(actions)).toEqual({ status: 'committed' });
    const write = (write: Write): Action => ({ type: 'write', write });
    const reasons = async (...actions: Action[]) => {
      const result = await store.commit(actions);
      return result.status === 'cancelled' ? result.reasons.map((objection) => objection?.type) : result;
    };

    it('returns items exactly as they were put, and leaves out those that do not exist', async () => {
      const payload = { body: 'NUL \0, a lone \uD800, \uFFFF and 🦠', attributes: {} };
      const item = { type: 'payload', key: 'p', payload } as const;
      await save(put(item));

      expect(await store.get([keys.message('missing'), keyOf(item)])).toEqual([item]);
      expect(await store.get([])).toEqual([]);
    });

    it('reads more keys than one call takes', async () => {
      const receipts = times(230, (index) => receipt(`m${index}`));
      for (const start of [0, 100, 200]) await save(...receipts.slice(start, start + 100).map((item) => put(item)));

      expect(new Set(await store.get(receipts.map(keyOf)))).toEqual(new Set(receipts));
    });

    it.each([
      ['alone', []],
      ['in a transaction', [put(receipt('other'))]],
    ])('puts an item %s only over the version that it expects', async (_, others) => {
      const failure = ['condition', ...others.map(() => undefined)];
      expect(await reasons(put(receipt('m', 'v1'), 'v0'), ...others)).toEqual(failure);
      await save(put(receipt('m', 'v1'), UNSAVED), ...others);
      expect(await reasons(put(receipt('m', 'v2'), UNSAVED), ...others)).toEqual(failure);
      expect(await reasons(put(receipt('m', 'v2'), 'v0'), ...others)).toEqual(failure);
      await save(put(receipt('m', 'v2'), 'v1'), ...others);

      expect(await store.get([keys.message('m')])).toEqual([receipt('m', 'v2')]);
    });

    it('applies nothing of a cancelled commit, and names each culprit by its position', async () => {
      await save(put(receipt('old')), put(receipt('doomed')));

      expect(
        await reasons(
          put(receipt('new'), UNSAVED),
          { type: 'check', key: keys.message('old'), expect: 'v0' },
          { type: 'remove', key: keys.message('doomed') },
          { type: 'count', by: { ...NO_COUNTS, dead: 1 } },
          write({ Put: { TableName: subject.table, Item: { id: 'a' } } }),
          write({ Delete: { TableName: subject.table, Key: { id: 'b' }, ConditionExpression: UNMET_CONDITION } }),
        ),
      ).toEqual([undefined, 'condition', undefined, undefined, undefined, 'condition']);
      expect(await store.get([keys.message('new'), keys.message('doomed')])).toEqual([receipt('doomed')]);
      expect(await store.counts()).toEqual(NO_COUNTS);
      expect(await subject.userItems()).toEqual([]);
    });

    it("commits checks, removals and a handler's write together", async () => {
      await save(put(receipt('old')), put(receipt('doomed')));
      const Item = { id: 'a', cents: 5, tags: new Set(['x']), nested: { list: [true, null] }, nothing: undefined };

      await save(
        { type: 'check', key: keys.message('old'), expect: 'v1' },
        { type: 'check', key: keys.message('missing'), expect: UNSAVED },
        { type: 'remove', key: keys.message('doomed') },
        write({ Put: { TableName: subject.table, Item } }),
      );

      expect(await store.get([keys.message('old'), keys.message('doomed')])).toEqual([receipt('old')]);
      expect(await subject.userItems()).toEqual([Item]);
    });

    it.each<[string, (table: string) => Action[]]>([
      ['101 actions', () => times(DYNAMODB.maxActions, (index) => put(receipt(`m${index}`)))],
      ['two actions on one of our items', () => [{ type: 'remove', key: keys.message('first') }]],
      [
        "two writes to one of a user's items",
        (TableName) => [
          write({ Put: { TableName, Item: { id: 'a' } } }),
          write({ Delete: { TableName, Key: { id: 'a' } } }),
        ],
      ],
      [
        'an item above 400 KB',
        (TableName) => [write({ Put: { TableName, Item: { id: 'a', text: 'x'.repeat(DYNAMODB.maxItemBytes) } } })],
      ],
      [
        'a value that DynamoDB has no type for',
        (TableName) => [write({ Put: { TableName, Item: { id: 'a', at: new Date() } } })],
      ],
    ])('refuses a commit with %s', async (_, actions) => {
      const result = await store.commit([put(receipt('first')), ...actions(subject.table)]);

      expect(result).toMatchObject({ status: 'refused', reason: { message: expect.stringMatching(/\w/) } });
      expect(await store.get([keys.message('first')])).toEqual([]);
    });

    it('adds up the counts', async () => {
      for (let round = 0; round < 5; round++) {
        await save({ type: 'count', by: { dead: 2, held: -1, parked: 0, staleCopies: 3 } });
      }
      expect(await store.counts()).toEqual({ dead: 10, held: -5, parked: 0, staleCopies: 15 });
    });

    it("reads one conversation's backlog in order from a position", async () => {
      const backlogEntry = (position: number, handle = 'c'): BacklogEntry => ({
        type: 'backlog-entry',
        handle,
        position,
        id: `m${position}`,
      });
      const backlog = { head: 0, tail: 101, length: 5, abandonedBefore: 0, releasing: false };
      await save(
        put({ ...FRESH, version: 'v1', type: 'conversation', handle: 'c', revision: 0, backlog }),
        put(backlogEntry(3, 'c2')),
        ...[10, 0, 100, 9, 2].map((position) => put(backlogEntry(position))),
      );

      expect(await store.backlog('c', 0, 10)).toEqual([0, 2, 9, 10, 100].map((position) => backlogEntry(position)));
      expect(await store.backlog('c', 2, 3)).toEqual([2, 9, 10].map((position) => backlogEntry(position)));
      expect(await store.backlog('c', 101, 3)).toEqual([]);
    });

    describe('the status index', () => {
      const dead = (id: string, sentAt: number) =>
        record(id, { status: 'dead', origin: { sqsMessageId: id, sender: 'sender', sentAt } });

      async function pages(range: SortKeyRange): Promise<string[]> {
        const ids: string[] = [];
        let cursor: string | undefined;
        do {
          const page = await store.byStatus('dead', 0, { ...range, cursor });
          expect(page.entries.length).toBeLessThanOrEqual(range.limit ?? Infinity);
          ids.push(...page.entries.map(({ summary }) => summary.id));
          cursor = page.cursor;
        } while (cursor);
        return ids;
      }

      const orderOf = (sentAt: number, id: string) => `${sortKeyAt(sentAt)} ${'0'.repeat(20)} ${id}`;

      it.each<[string, SortKeyRange, string]>([
        ['whole', {}, 'abcde'],
        ['in pages', { limit: 2 }, 'abcde'],
        ['newest first in pages', { limit: 2, newestFirst: true }, 'edcba'],
        ['from a bound', { from: orderOf(3, 'c') }, 'cde'],
        ['up to a bound', { to: orderOf(3, 'c') }, 'abc'],
        ['between bounds in pages', { from: sortKeyAt(2), to: sortKeyAt(5), limit: 1 }, 'bcd'],
        ['between crossed bounds', { from: sortKeyAt(4), to: sortKeyAt(2) }, ''],
      ])('is listed %s', async (_, range, expected) => {
        await save(put(record('waiting')), ...[...'caebd'].map((id) => put(dead(id, 'abcde'.indexOf(id) + 1))));
        await expect.poll(async () => (await pages(range)).join('')).toBe(expected);
      });

      it('holds a summary of a record with the longest id, in its own shard, until its status changes', async () => {
        const item = dead('語'.repeat(LIMITS.idLength), 1);
        await save(put(item));
        await expect
          .poll(async () => (await store.byStatus('dead', 0, {})).entries)
          .toEqual([{ sortKey: orderOf(1, item.id), summary: summaryOf(item) }]);
        expect((await store.byStatus('dead', 1, {})).entries).toEqual([]);

        await save(put(receipt(item.id)));
        await expect.poll(() => pages({})).toEqual([]);
      });
    });

    it.each([
      ['status', { indexed: { status: 'dead', shard: 41, sortKey: 'a', summary: summaryOf(record('a')) } }],
      ['due', { due: { at: NOW, shard: 41 } }],
    ] as const)('finds the highest shard in the %s index', async (_, indexed) => {
      expect(await store.scanShards()).toEqual({ shards: 0 });
      await save({ type: 'put', row: { key: keys.message('a'), version: 'v', data: '{}', format: 1, ...indexed } });
      await expect.poll(() => store.scanShards()).toEqual({ shards: 42 });
    });

    it('lists what is overdue, oldest first', async () => {
      const due = (id: string, dueAt: number) => put(record(id, { dueAt }));
      await save(due('b', NOW + 2), due('late', NOW + 3), due('a', NOW + 0.5), put(receipt('done')));
      const now = NOW + 2 + SETTINGS.playerTimeoutMs + SETTINGS.graceMs;

      await expect.poll(async () => (await store.overdue(0, now)).entries).toEqual(['a', 'b'].map(keys.message));
      expect((await store.overdue(1, now)).entries).toEqual([]);
    });
  });
}
