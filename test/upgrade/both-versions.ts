// One application in memory, whose invocations go to this version's code or to the release's.
import { join } from 'node:path';
import { encodeDeployment } from '../../shared/aws/deployment.ts';
import { storedRow } from '../../shared/aws/rows.ts';
import { clientOver } from '../../shared/client/client.ts';
import { addressOf, keys } from '../../shared/core/table/keys.ts';
import { seededChance } from '../../shared/memory/chance.ts';
import { memoryPorts } from '../../shared/memory/ports.ts';
import { operatorOver } from '../../shared/operator/operator.ts';
import { exceptionClassesFrom } from '../../shared/player/exception-class.ts';
import { handlersFrom } from '../../shared/player/handlers.ts';
import { Lambdas } from '../../shared/testing/lambdas.ts';
import { never, Process } from '../../shared/testing/process.ts';
import { settingsFor } from '../../shared/testing/settings.ts';
import { withoutWaits } from '../../shared/testing/without-waits.ts';
import { World } from '../../shared/testing/world.ts';
import { RELEASE } from './release.ts';

/** `onMessage` is also told which version runs it: `old` or `new`. Set `oldShare` to the release's share of invocations. */
export async function bothVersions({ onMessage, seed = 1, ...options }) {
  const [player, supervisor, rows] = await Promise.all(
    ['player/player', 'supervisor/supervisor', 'aws/rows'].map((name) => import(join(RELEASE, `shared/${name}.ts`))),
  );
  const world = new World();
  const { clock } = world;
  const ports = memoryPorts(settingsFor(options, false), { clock, seed });
  const oldPorts = releasePorts(ports, rows.itemIn);
  const oldHandlers = player.handlersFrom({ onMessage: (message, tx) => onMessage(message, tx, 'old') });
  const newHandlers = handlersFrom({ onMessage: (message, tx) => onMessage(message, tx, 'new') });
  const chance = seededChance(seed);
  const isOld = () => chance.random() < app.oldShare;
  let isRoundOld = false;

  class MixedLambdas extends Lambdas {
    async invokePlayer(deliveries) {
      if (!isOld()) return super.invokePlayer(deliveries);
      const invocation = { deadline: clock.now() + ports.settings.playerTimeoutMs, doomed: () => false };
      const left = await player.playBatch(oldPorts, oldHandlers, deliveries, invocation);
      app.leftByOld += left.length;
      await this.acknowledge(deliveries.filter((delivery) => !left.includes(delivery)));
    }

    async supervise() {
      if (!isOld()) return super.supervise();
      // The schedule counts only this version's rounds, so one runs whose calls reach nothing.
      isRoundOld = true;
      void super.supervise();
      isRoundOld = false;
      await supervisor.supervise(oldPorts, clock.now() + 60_000).catch((error) => app.oldSupervisorErrors.push(error));
    }
  }
  world.applications.push(
    new MixedLambdas(ports, {
      newProcess: () => new Process(ports, isRoundOld ? never : (call) => call.perform()),
      handlersIn: () => newHandlers,
      exceptionClassesIn: () => exceptionClassesFrom({}),
      pollers: () => Infinity,
      batchSize: 3,
      latency: false,
    }),
  );

  const outside = { ...ports, clock: withoutWaits(clock) };
  const app = {
    oldShare: 0,
    leftByOld: 0,
    oldSupervisorErrors: [],
    ports,
    client: clientOver(outside, async () => ports.queues.urlOf('input')),
    operator: operatorOver(async () => outside, 'test'),
    now: () => clock.now(),
    advance: (ms) => world.advance(ms),
    settle: () => world.settle(),
    statusOf: (id) => ports.store.item(keys.message(id))?.status,
  };
  return app;
}

/** The same table and queues under the release's names. It reads each item as DynamoDB has it, with its own decoder. */
function releasePorts(ports, itemIn) {
  const { store, mappings } = ports;
  const read = (wanted) => {
    const addresses = new Set(wanted.map(addressOf));
    return store.rows().flatMap((row) => (addresses.has(addressOf(row.key)) ? [itemIn(storedRow(row))] : []));
  };
  const rowOf = ({ shelved, ...row }) => ({
    ...row,
    format: 1,
    compressible: false,
    indexed: shelved && {
      status: shelved.shelf,
      shard: shelved.shard,
      sortKey: shelved.order,
      summary: shelved.summary,
    },
  });
  return {
    ...ports,
    settings: encodeDeployment({ settings: ports.settings }).settings,
    mappings: { list: () => mappings.list(), turn: (id, on) => mappings.setEnabled(id, on) },
    store: {
      get: async (wanted) => read(wanted),
      async commit(actions) {
        const { reasons, ...result } = await store.commit(
          actions.map((action) => (action.type === 'put' ? { ...action, row: rowOf(action.row) } : action)),
        );
        return { ...result, objections: reasons };
      },
      line: async (...range) => (await store.backlog(...range)).map((entry) => ({ ...entry, type: 'slot' })),
      async shelf(...query) {
        const { entries, cursor } = await store.byStatus(...query);
        return { cursor, entries: entries.map(({ sortKey, summary }) => ({ order: sortKey, summary })) };
      },
      overdue: (...query) => store.overdue(...query),
      counts: () => store.counts(),
    },
  };
}
