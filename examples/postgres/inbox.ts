import type { Pool, PoolClient } from 'pg';
import type { Transaction } from 'sqs-antidote';

/** A message may hold several calls, which share its id. Each attempt plays them in the same order. */
const steps = new WeakMap<Transaction, number>();

const IS_ROW = 'application = $1 AND id = $2 AND step = $3';

/**
 * Commits `work` in Postgres once, however often the message is played. Every attempt gets the result of the one
 * that committed, which must be JSON.
 */
export async function once<T>(pool: Pool, tx: Transaction, work: (db: PoolClient) => Promise<T>): Promise<T> {
  const step = (steps.get(tx) ?? 0) + 1;
  steps.set(tx, step);
  // Two applications that get one notification give it the same id, and each has its own work to do.
  const key = [tx.application, tx.id, step];

  const db = await pool.connect();
  try {
    await db.query('BEGIN');
    // If an attempt that timed out is still running, this waits to see whether it commits.
    const { rowCount } = await db.query(
      'INSERT INTO inbox (application, id, step) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING',
      key,
    );
    if (rowCount === 1) {
      const result = JSON.stringify(await work(db));
      await db.query(`UPDATE inbox SET result = $4 WHERE ${IS_ROW}`, [...key, result]);
    }
    const { rows } = await db.query<{ result: T }>(`SELECT result FROM inbox WHERE ${IS_ROW}`, key);
    await db.query('COMMIT');
    db.release();
    return rows[0]?.result as T;
  } catch (error) {
    // Closing the connection rolls back, and works even when the connection is what failed.
    db.release(true);
    throw error;
  }
}
