import type { Pool, PoolClient } from 'pg';
import type { Transaction } from '../player/api/transaction.ts';
import { inTransaction } from './transaction.ts';

export interface OnceOptions {
  /**
   * Tells this work apart from the message's other work. Give one to work that some attempts skip.
   * @default - its position among the attempt's calls that have no name
   */
  readonly name?: string | undefined;
}

const IS_ROW = 'application = $1 AND id = $2 AND step = $3';

/**
 * Commits `work` in Postgres once, however often the message is played. Every attempt gets the result of the one
 * that committed, after a trip through JSON.
 */
export async function once<T>(
  pool: Pool,
  tx: Transaction,
  work: (db: PoolClient) => Promise<T>,
  { name }: OnceOptions = {},
): Promise<T> {
  // An exception class's first call is not the same work as the handler's first.
  const key = nextKey(tx, name ?? (tx.compensating ? 'exception class' : undefined));
  return inTransaction(pool, tx.signal, async (db) => {
    // If another attempt is still running, this waits to see whether it commits.
    const { rowCount } = await db.query(
      'INSERT INTO inbox (application, id, step) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING',
      key,
    );
    if (rowCount === 1) {
      const result = JSON.stringify(await work(db));
      await db.query(`UPDATE inbox SET result = $4 WHERE ${IS_ROW}`, [...key, result]);
    }
    // As text, so that the pool's own type parsers do not matter.
    const { rows } = await db.query<{ result: string | null }>(`SELECT result::text FROM inbox WHERE ${IS_ROW}`, key);
    const [row] = rows;
    if (!row) throw new Error(`The inbox row of ${tx.id} was deleted while the message was being played.`);
    return row.result === null ? undefined : JSON.parse(row.result);
  });
}

/** A message may hold several calls, which share its id. Each attempt plays them in the same order. */
const callCounts = new WeakMap<Transaction, Map<string | undefined, number>>();

function nextKey(tx: Transaction, name: string | undefined): [application: string, id: string, step: number] {
  const counts = callCounts.get(tx) ?? new Map<string | undefined, number>();
  const step = (counts.get(name) ?? 0) + 1;
  callCounts.set(tx, counts.set(name, step));
  // Named work has negative steps, so its key is never that of another message's unnamed work.
  return name === undefined ? [tx.application, tx.id, step] : [tx.application, JSON.stringify([tx.id, name]), -step];
}
