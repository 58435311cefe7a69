import { strictEqual } from 'node:assert';
import { testApplication } from '../../../shared/testing/index.ts';
import { SMOKE } from '../smoke.ts';
import { figure, table } from '../tables.ts';

const TableName = 'Ledger';
const tables = { Ledger: { partitionKey: 'id' } };
const HOUR = 3_600_000;

/** Of 100 accounts, the first gets a fifth of the messages, and half get nine tenths. */
const skewedKey = (index) => ({ id: `account-${Math.floor(100 ** ((index * 0.618034) % 1))}` });

async function increment({ body }, tx) {
  const Key = skewedKey(Number(body));
  const { cents = 0 } = (await tx.get({ TableName, Key })) ?? {};
  tx.write({ Put: { TableName, Item: { ...Key, cents: cents + 1 } } });
}

const put = ({ body }, tx) => tx.write({ Put: { TableName, Item: { id: body } } });

const FEATURES = [
  { name: '`tx.get` on skewed keys', usualSize: 500, onMessage: increment, options: { tables } },
  {
    name: 'The same with `groupCommit`',
    usualSize: 500,
    onMessage: increment,
    groupCommit: true,
    options: { tables },
  },
  { name: 'One put, with `tables`', usualSize: 1000, onMessage: put, options: { tables } },
  { name: '`tx.once`', usualSize: 1000, onMessage: (_, tx) => tx.once('charge', () => ({ charged: true })) },
  {
    name: '`tx.publish`',
    usualSize: 1000,
    onMessage: ({ body }, tx) => tx.publish({ Source: 'shop', DetailType: 'Paid', Detail: `{"order":${body}}` }),
  },
  { name: 'Timers that fall due together', usualSize: 10_000, onMessage: put, delay: 3600, startsAtMs: HOUR },
  { name: "A circuit's backlog", usualSize: 1000, onMessage: put, startsAtMs: HOUR, options: { circuitBreaker: true } },
];

export const FEATURE_CASES = FEATURES.flatMap((feature) =>
  (SMOKE ? [20] : [feature.usualSize, 10 * feature.usualSize]).map((size) => ({ ...feature, size })),
);

/** In the kit's load model, with 20 pollers. The modelled time runs from when the messages may play to the last commit. */
export async function measureFeature({ name, size, onMessage, groupCommit, delay, startsAtMs = 0, options = {} }) {
  const startedAt = performance.now();
  const seen = { runs: 0, commits: 0, lastCommitAtMs: 0 };
  const app = testApplication({
    pollers: 20,
    latency: true,
    ...options,
    player: {
      groupCommit,
      onMessage(message, tx) {
        seen.runs++;
        return onMessage(message, tx);
      },
      onOutcome({ outcome }) {
        if (outcome === 'committed') Object.assign(seen, { commits: seen.commits + 1, lastCommitAtMs: app.elapsedMs });
      },
    },
  });
  const circuit = { name: 'onMessage', reason: 'Benchmark' };
  if (options.circuitBreaker) await app.operator.command({ verb: 'openCircuit', ...circuit });
  await app.client.sendAll(Array.from({ length: size }, (_, index) => ({ message: String(index), delay })));
  if (options.circuitBreaker) {
    await app.advance(startsAtMs);
    await app.operator.command({ verb: 'closeCircuit', ...circuit });
  }
  await app.settle();
  strictEqual(seen.commits, size, `${name}: not every message has committed.`);

  const { calls, writeUnits } = app.usage;
  return {
    name,
    size,
    runs: seen.runs / size,
    calls: calls / size,
    writeUnits: writeUnits / size,
    modelledSeconds: (seen.lastCommitAtMs - startsAtMs) / 1000,
    kitSeconds: (performance.now() - startedAt) / 1000,
  };
}

export const featureTable = (results) =>
  table(
    ['Feature', 'Messages', 'Runs each', 'Calls each', 'Write units each', 'Modelled seconds', 'Seconds in the kit'],
    results.map(({ name, ...figures }) => [name, ...Object.values(figures).map(figure)]),
  );
