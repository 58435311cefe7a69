// What PGlite's single connection cannot show.
import { readFileSync } from 'node:fs';
import { Pool } from 'pg';
import { INBOX_SCHEMA, once, prune } from 'sqs-antidote/postgres';
import { beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { example } from '../../examples/common.ts';
import { hasPostgres, startPostgres } from '../support/postgres.ts';

if (!hasPostgres) console.warn('No Postgres server is installed, so the tests against one are skipped.');

describe.skipIf(!hasPostgres)('on a Postgres server', () => {
  let pool: Pool;
  beforeAll(async () => {
    const server = await startPostgres();
    pool = new Pool(server.config).on('error', () => {});
    return () => pool.end().finally(server.stop);
  });
  beforeEach(async () => {
    await pool.query(`DROP TABLE IF EXISTS inbox, payments; CREATE TABLE payments (payer text); ${INBOX_SCHEMA}`);
  });

  const attempt = (signal = new AbortController().signal) => ({ application: 'Bank', id: 'm-1', signal });
  const pay = (payer) => (db) => db.query('INSERT INTO payments VALUES ($1)', [payer]).then(() => payer);
  const payers = async () => (await pool.query('SELECT payer FROM payments')).rows.map(({ payer }) => payer);
  const until = (sql) => vi.waitUntil(async () => (await pool.query(sql)).rowCount, { timeout: 30_000 });

  /** The first attempt has paid and not committed, and the second waits for it. */
  async function overlap(signal?) {
    const paid = deferred();
    const gate = deferred();
    const work = async (db) => {
      await pay('first')(db);
      paid.resolve(db);
      return gate.promise;
    };
    const first = once(pool, attempt(signal), work).catch((error) => error);
    const db = await paid.promise;
    const second = once(pool, attempt(), pay('second'));
    await until("SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock'");
    return { first, second, gate, db };
  }

  test('an attempt waits for one that is running, and takes its result', async () => {
    const { first, second, gate } = await overlap();
    gate.resolve('first');
    expect([await first, await second, await payers()]).toEqual(['first', 'first', ['first']]);
  });

  test('it does the work itself when the other throws', async () => {
    const { first, second, gate } = await overlap();
    gate.reject(new Error('Declined.'));
    expect([(await first).message, await second, await payers()]).toEqual(['Declined.', 'second', ['second']]);
  });

  test.each([
    ['runs out of time', (timeout) => timeout.abort()],
    ['loses its connection', (_, db) => pool.query('SELECT pg_terminate_backend($1)', [db.processID])],
  ])('an attempt that %s blocks no other, and cannot commit later', async (_, interrupt) => {
    const timeout = new AbortController();
    const { first, second, gate, db } = await overlap(timeout.signal);
    await interrupt(timeout, db);
    expect(await second).toBe('second');
    gate.resolve('first');
    expect([await first, await payers()]).toEqual([expect.any(Error), ['second']]);
  });

  test('of twenty attempts at once, one pays', async () => {
    const results = await Promise.all(Array.from({ length: 20 }, (_, n) => once(pool, attempt(), pay(`${n}`))));
    expect([...new Set(results)]).toEqual(await payers());
    expect(await payers()).toHaveLength(1);
  });

  test('named work is apart from unnamed work, and may be skipped by a later attempt', async () => {
    const [first, second] = [attempt(), attempt()];
    await once(pool, first, pay('fee'), { name: 'fee' });
    await once(pool, first, pay('order'));
    expect(await once(pool, second, pay('again'))).toBe('order');
    expect(await once(pool, second, pay('refund'), { name: 'refund' })).toBe('refund');
    expect(await once(pool, second, pay('again'), { name: 'fee' })).toBe('fee');
    expect(await payers()).toEqual(['fee', 'order', 'refund']);
  });

  test.each([[undefined], [null], [0], [''], [{ cents: [1] }]])('every attempt gets the result %j', async (result) => {
    expect([await once(pool, attempt(), async () => result), await once(pool, attempt(), pay('again'))]).toEqual([
      result,
      result,
    ]);
  });

  test('work that swallows an error of Postgres does not count as done', async () => {
    await expect(once(pool, attempt(), (db) => db.query('SELECT 1 / 0').catch(() => 'ok'))).rejects.toThrow('aborted');
    expect(await once(pool, attempt(), pay('second'))).toBe('second');
  });

  test('rows from before the application column count after the upgrade', async () => {
    await pool.query(`DROP TABLE inbox;
      CREATE TABLE inbox (id text, step integer, result jsonb, committed_at timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (id, step));
      INSERT INTO inbox (id, step, result) VALUES ('m-1', 1, '"before"')`);
    await pool.query(readFileSync(example('postgres/upgrade.sql'), 'utf8') + INBOX_SCHEMA);
    expect([await once(pool, attempt(), pay('again')), await payers()]).toEqual(['before', []]);
  });

  test("prune deletes one application's old rows, however many", async () => {
    await pool.query(`INSERT INTO inbox (application, id, step, committed_at)
      SELECT name, n, 1, '2020-01-01' FROM generate_series(1, 5001) n, unnest(ARRAY['Bank', 'Rewards']) name`);
    await once(pool, attempt(), pay('recent'));
    expect(await prune(pool, { application: 'Bank', before: new Date('2021-01-01') })).toBe(5001);
    const { rows } = await pool.query('SELECT count(*)::int FROM inbox GROUP BY application ORDER BY application');
    expect(rows).toEqual([{ count: 1 }, { count: 5001 }]);
  });

  test.each([[new Date(Number.NaN)], [new Date('2999-01-01')], [30]])('prune refuses %s', async (before) => {
    await expect(prune(pool, { application: 'Bank', before })).rejects.toThrow('Use a Date in the past');
  });
});

function deferred() {
  const settlers = {};
  const promise = new Promise((resolve, reject) => Object.assign(settlers, { resolve, reject }));
  return { promise, ...settlers };
}
