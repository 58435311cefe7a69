import { readFileSync } from 'node:fs';
import { PGlite } from '@electric-sql/pglite';
import { Pool } from 'pg';
import { recorder } from 'sqs-antidote';
import { INBOX_SCHEMA, once } from 'sqs-antidote/postgres';
import { testApplication } from 'sqs-antidote/testing';
import { afterAll, beforeEach, expect, test, vi } from 'vitest';
import { example } from '../../../examples/common.ts';
import { handler } from '../../../examples/postgres/player.ts';

const postgres = await PGlite.create();
await postgres.exec(INBOX_SCHEMA + readFileSync(example('postgres/schema.sql'), 'utf8'));
afterAll(() => postgres.close());

/** Called after each statement has run, and before its answer is given. */
let afterStatement: ((sql: string) => void) | undefined;

// A pool of PGlite's one connection. Closing a connection rolls back, as it does on a server.
let free = Promise.resolve();
vi.spyOn(Pool.prototype, 'connect').mockImplementation(async () => {
  const previous = free;
  let done: (rollback?: unknown) => void;
  free = new Promise((resolve) => {
    done = resolve;
  });
  await previous;
  return {
    async query(sql, values) {
      const { rows, affectedRows } = await postgres.query(sql, values);
      afterStatement?.(sql);
      return { rows, rowCount: affectedRows };
    },
    on() {},
    off() {},
    release: (close) => done(close && postgres.exec('ROLLBACK')),
  };
});

beforeEach(async () => {
  afterStatement = undefined;
  await postgres.exec("TRUNCATE inbox, accounts; INSERT INTO accounts VALUES ('savings', 1000)");
});

const balance = async () => (await postgres.query('SELECT cents FROM accounts')).rows[0].cents;

function bank() {
  const statements = [];
  const player = { onMessage: ({ body }) => void statements.push(JSON.parse(body).balance) };
  const connectTo = testApplication({ applicationName: 'Statements', player });
  const app = testApplication({ player: handler, connectTo, patienceMs: 30_000 });
  function withdraw(...amounts) {
    const calls = recorder('Account');
    for (const cents of amounts) calls.withdraw({ account: 'savings', cents });
    return app.send(calls);
  }
  return { app, statements, withdraw };
}

function breakAfter(statement, times) {
  let left = times;
  afterStatement = (sql) => {
    if (sql.startsWith(statement) && left-- > 0) throw new Error('Connection terminated.');
  };
}

test('equal withdrawals are each paid, and one that is not covered leaves nothing behind', async () => {
  const { app, statements, withdraw } = bank();
  const ids = [await withdraw(400), await withdraw(400), await withdraw(400)];
  await app.settle();
  expect(ids.map((id) => app.statusOf(id))).toEqual(['committed', 'committed', 'dead']);
  expect([await balance(), statements.sort()]).toEqual([200, [200, 600]]);
  expect((await postgres.query('SELECT id FROM inbox')).rows).toHaveLength(2);
});

test.each([
  ['before Postgres commits', 'UPDATE accounts'],
  ['after Postgres has committed', 'COMMIT'],
])('the connection breaks %s', async (_, statement) => {
  const { app, statements, withdraw } = bank();
  breakAfter(statement, 2);
  await withdraw(100);
  await app.settle();
  expect([app.attempts.length, await balance(), statements]).toEqual([3, 900, [900]]);
});

test('each call of one message is paid once, when the connection breaks between them', async () => {
  const { app, statements, withdraw } = bank();
  breakAfter('COMMIT', 1);
  await withdraw(100, 100);
  await app.settle();
  expect([app.attempts.length, await balance(), statements.sort()]).toEqual([2, 800, [800, 900]]);
});

test("the player stores nothing after Postgres's commit, as if it had died, and the balance moves on meanwhile", async () => {
  const { app, statements, withdraw } = bank();
  const outage = vi.spyOn(app.ports.store, 'commit').mockRejectedValue(new Error('Unreachable'));
  const id = await withdraw(100);
  await app.advance(60_000);
  expect([await balance(), app.statusOf(id), statements]).toEqual([900, undefined, []]);

  outage.mockRestore();
  await postgres.exec('UPDATE accounts SET cents = cents + 5');
  await app.settle();
  expect(app.attempts).toHaveLength(2);
  expect([await balance(), app.statusOf(id), statements]).toEqual([905, 'committed', [900]]);
});

test('a message that died after its work had committed is replayed', async () => {
  const { app, statements, withdraw } = bank();
  breakAfter('COMMIT', 18);
  const id = await withdraw(100);
  await app.settle();
  expect([await balance(), app.statusOf(id), statements]).toEqual([900, 'dead', []]);

  await app.operator.replay(id);
  await app.settle();
  expect([await balance(), app.statusOf(id), statements]).toEqual([900, 'committed', [900]]);
});

/** Sends one id to two applications that share the database. Resolves to what each one's `once` returned. */
async function notifyBoth() {
  const results = {};
  const pool = new Pool();
  for (const applicationName of ['Bank', 'Rewards']) {
    const onMessage = async (_, tx) => {
      results[applicationName] = await once(pool, tx, async () => `work of ${applicationName}`);
    };
    const app = testApplication({ applicationName, player: { onMessage }, patienceMs: 30_000 });
    await app.send('notification', { id: 'n-1' });
    await app.settle();
  }
  return results;
}

test('two applications that share the inbox each do their own work for one id', async () => {
  expect(await notifyBoth()).toEqual({ Bank: 'work of Bank', Rewards: 'work of Rewards' });
});

test('rows from before the application column still count after the upgrade', async () => {
  await postgres.exec(`
    DROP TABLE inbox;
    CREATE TABLE inbox (id text, step integer, result jsonb, committed_at timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (id, step));
    INSERT INTO inbox (id, step, result) VALUES ('n-1', 1, '"done before"');
  `);
  await postgres.exec(readFileSync(example('postgres/upgrade.sql'), 'utf8'));
  expect(await notifyBoth()).toEqual({ Bank: 'done before', Rewards: 'done before' });
});
