import { SECOND } from '../core/model/settings.ts';
import { allFinished } from '../engine/all-finished.ts';
import { Engine } from '../engine/engine.ts';
import { oldestWaitingSince } from '../engine/status-index.ts';
import { sweepDeadQueue } from '../engine/sweep.ts';
import { readSwitch } from '../engine/switch.ts';
import type { Ports } from '../ports.ts';
import { followSwitch } from './mappings.ts';
import { finishOverdue } from './overdue.ts';
import { checkPlayer } from './player.ts';
import { trackShards } from './shards.ts';

/** Kept for the work that is under way when time is up. What is left waits for the next round. */
const WIND_DOWN_MS = 15 * SECOND;

/** One round of the supervisor. Its duties do not depend on each other, so one that fails stops no other. */
export async function supervise(ports: Ports, deadline: number): Promise<void> {
  const engine = new Engine(ports);
  const { on } = await readSwitch(engine);
  const stopAt = deadline - Math.min(WIND_DOWN_MS, (deadline - ports.clock.now()) / 4);

  const waitingSince = oldestWaitingSince(ports);
  await allFinished([
    followSwitch(engine, stopAt),
    finishOverdue(engine, on, stopAt).then((stuck) => ports.monitor.metrics({ StuckOutboxes: stuck })),
    sweepDeadQueue(engine, stopAt),
    trackShards(engine),
    checkPlayer(
      engine,
      waitingSince.then((since) => since !== undefined),
    ),
    reportGauges(ports, on, waitingSince),
  ]);
}

async function reportGauges(ports: Ports, queueOn: boolean, waitingSince: Promise<number | undefined>): Promise<void> {
  const [counts, since] = await Promise.all([ports.store.counts(), waitingSince]);
  ports.monitor.metrics({
    DeadRecords: counts.dead,
    HeldConversations: counts.held,
    OldestWaitSeconds: since === undefined ? 0 : Math.round((ports.clock.now() - since) / SECOND),
    QueueDisabled: queueOn ? 0 : 1,
  });
}
