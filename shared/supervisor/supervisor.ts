import { SECOND } from '../core/model/settings.ts';
import { allFinished } from '../engine/all-finished.ts';
import { readCounts } from '../engine/counts.ts';
import { Engine } from '../engine/engine.ts';
import { oldestWaitingSince } from '../engine/status-index.ts';
import { sweepDeadQueue } from '../engine/sweep.ts';
import { readSwitch } from '../engine/switch.ts';
import type { Ports } from '../ports.ts';
import { reportGauges } from './gauges.ts';
import { followSwitch } from './mappings.ts';
import { finishOverdue } from './overdue.ts';
import { resumePaused } from './paused.ts';
import { checkPlayer } from './player.ts';
import { rescueInput } from './rescue.ts';
import { trackShards } from './shards.ts';

/** Kept for the work that is under way when time is up. What is left waits for the next round. */
const WIND_DOWN_MS = 15 * SECOND;

/** One round of the supervisor. Its duties do not depend on each other, so one that fails stops no other. */
export async function supervise(ports: Ports, deadline: number): Promise<void> {
  const engine = new Engine(ports);
  const queueSwitch = await readSwitch(engine);
  const stopAt = deadline - Math.min(WIND_DOWN_MS, (deadline - ports.clock.now()) / 4);

  const counts = readCounts(ports);
  const waitingSince = oldestWaitingSince(ports);
  const isRetrying = waitingSince.then((since) => since !== undefined);

  async function rescueOrResume(): Promise<void> {
    const health = await checkPlayer(engine, queueSwitch, isRetrying);
    if (health?.rescuing) await rescueInput(ports, stopAt, deadline);
    else if (queueSwitch.on && !health?.startError) await resumePaused(engine, queueSwitch, await counts);
  }

  await allFinished([
    followSwitch(engine, stopAt),
    finishOverdue(engine, queueSwitch.on, stopAt).then((stuck) => ports.monitor.metrics({ StuckOutboxes: stuck })),
    sweepDeadQueue(engine, stopAt),
    trackShards(engine),
    rescueOrResume(),
    Promise.all([counts, waitingSince]).then((readings) => reportGauges(ports, queueSwitch, ...readings)),
  ]);
}
