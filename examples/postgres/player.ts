import { Pool } from 'pg';
import { createPlayer, defineComponent, NonRetryableError } from 'sqs-antidote';
import { once } from 'sqs-antidote/postgres';

// It reads PGHOST and the like. Make `max` the construct's `handlersPerInvocation`.
const pool = new Pool({ max: 2 });
// An idle connection that breaks is replaced, but with no listener it would end the process.
pool.on('error', console.warn);

export const account = defineComponent({
  name: 'Account',
  methods: {
    async withdraw({ account, cents }: { account: string; cents: number }, tx) {
      const balance = await once(pool, tx, async (db) => {
        const { rows } = await db.query<{ cents: number }>(
          'UPDATE accounts SET cents = cents - $2 WHERE account = $1 AND cents >= $2 RETURNING cents',
          [account, cents],
        );
        if (!rows[0]) throw new NonRetryableError('The account cannot cover it.');
        return rows[0].cents;
      });
      // Outside `once`, because a retry skips the work but must stage this again.
      tx.send(JSON.stringify({ account, balance }), { to: 'Statements' });
    },
  },
});

export const handler = createPlayer({ components: [account] });
