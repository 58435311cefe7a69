import { setTimeout as sleep } from 'node:timers/promises';
import { createPlayer } from 'sqs-antidote';

if (process.env.BROKEN) throw new RangeError('The settings are wrong.');

// As an error tracker does. On Node 24's runtime, a listener keeps the process alive.
if (process.env.TRACKER) process.on('unhandledRejection', () => {}).on('uncaughtException', () => {});

const put = (tx, id) => tx.write({ Put: { TableName: 'Ledger', Item: { id } } });

/** Like a timer that falls due while the process is frozen, this runs first thing after the thaw. */
const afterThaw = (work) => process.once('SIGCONT', work);

const ACTS = {
  throw() {
    throw new Error('It failed.');
  },
  exit: () => process.exit(3),
  rejection: () => void Promise.reject(new Error('Nobody waits for this.')),
  timer: () =>
    setTimeout(() => {
      throw new Error('Nobody catches this.');
    }),
  'late write': (tx) => afterThaw(() => put(tx, 'late')),
  'late rejection': () => afterThaw(() => void Promise.reject(new Error('Left behind.'))),
};

/** Does what the body names, and then writes the body to the ledger. */
export const handler = createPlayer({
  async onMessage({ body }, tx) {
    ACTS[body]?.(tx);
    put(
      tx,
      body === 'context' ? `${tx.context.awsRequestId} on Node ${Number.parseInt(process.versions.node, 10)}` : body,
    );
    await sleep(20);
  },
});
