import type { Pool, PoolClient } from 'pg';

/** Commits what `work` does, unless it throws or the signal aborts first. */
export async function inTransaction<T>(
  pool: Pool,
  signal: AbortSignal,
  work: (db: PoolClient) => Promise<T>,
): Promise<T> {
  const db = await pool.connect();
  let isReleased = false;
  const release = (close: boolean) => {
    if (!isReleased) db.release(close);
    isReleased = true;
  };
  // Closing the connection rolls back, and works even when the connection is what failed.
  const close = () => release(true);
  // With no listener, a connection that breaks between two queries would end the process.
  db.on('error', close);
  // Lambda freezes a handler that has timed out, and its locks would block every later attempt.
  signal.addEventListener('abort', close);
  try {
    signal.throwIfAborted();
    await db.query('BEGIN');
    const result = await work(db);
    await db.query('COMMIT');
    db.off('error', close);
    release(false);
    return result;
  } finally {
    signal.removeEventListener('abort', close);
    close();
  }
}
