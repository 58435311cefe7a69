import { SECOND } from '../../core/model/settings.ts';
import { readCounts } from '../../engine/counts.ts';
import type { Engine } from '../../engine/engine.ts';
import { sweepDeadQueue } from '../../engine/sweep.ts';
import type { BulkOptions } from '../bulk/bulk.ts';
import { pause } from '../pause.ts';

/**
 * SQS cannot delete by id, so removing a few stale copies means reading the whole queue. If it is long, the supervisor
 * does it.
 */
const worthWaitingFor = (stale: number, dead: number) => dead <= 1000 + 20 * stale;

const TRIES_WHILE_BUSY = 3;

/** Resolves to the number of stale copies that it leaves to the supervisor. */
export async function removeStaleCopies(engine: Engine, { dryRun, signal }: BulkOptions): Promise<number> {
  const { ports } = engine;
  const { clock } = ports;
  let left = 0;
  try {
    const { staleCopies, dead } = await readCounts(ports);
    left = Math.max(staleCopies, 0);
    if (left === 0 || dryRun || !worthWaitingFor(left, dead)) return left;
    for (let tries = 1; tries <= TRIES_WHILE_BUSY && !signal?.aborted; tries++) {
      const { busy } = await sweepDeadQueue(engine, clock.now() + 5 * SECOND + 10 * left, signal);
      if (!busy) break;
      await pause(clock, SECOND, signal);
    }
    return Math.max((await readCounts(ports)).staleCopies, 0);
  } catch {
    // The command itself has succeeded. The caller's role may not be allowed to read the dead queue.
    return left;
  }
}
