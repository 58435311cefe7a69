import type { Pool } from 'pg';
import { InvalidInputError } from '../core/model/errors.ts';

/** Makes the table that `once` needs, in the first schema of the search path. Put it in a migration. */
export const INBOX_SCHEMA = `CREATE TABLE IF NOT EXISTS inbox (
  application text,
  id text,
  step integer,
  result jsonb,
  committed_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (application, id, step)
);
CREATE INDEX IF NOT EXISTS inbox_committed_at ON inbox (application, committed_at);
`;

export interface PruneOptions {
  readonly application: string;
  /** A message that is played after its rows are gone does its work again, so go back before the oldest dead one. */
  readonly before: Date;
}

/** Short transactions hold few locks, and an interrupted prune keeps what it has done. */
const ROWS_PER_DELETE = 5000;

/** Deletes an application's rows that committed before a time. Resolves to their number. */
export async function prune(pool: Pool, { application, before }: PruneOptions): Promise<number> {
  if (!application) throw new InvalidInputError('prune needs the name of an application.');
  if (!(before instanceof Date && before.getTime() <= Date.now())) {
    throw new InvalidInputError(`before is ${String(before)}. Use a Date in the past.`);
  }
  let total = 0;
  for (;;) {
    const { rowCount } = await pool.query(
      `DELETE FROM inbox WHERE (application, id, step) IN
        (SELECT application, id, step FROM inbox WHERE application = $1 AND committed_at < $2 LIMIT $3)`,
      [application, before, ROWS_PER_DELETE],
    );
    if (!rowCount) return total;
    total += rowCount;
  }
}
