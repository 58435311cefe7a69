import pMap from 'p-map';
import { backOff, isOverdue, wakeOverdue } from '../core/lifecycle/supervision.ts';
import { headline, reasonFor } from '../core/model/reason.ts';
import type { Key } from '../core/table/keys.ts';
import { flush } from '../engine/effects.ts';
import type { Engine } from '../engine/engine.ts';
import { withRetries } from '../engine/retries.ts';
import { countShards } from '../engine/status-index.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';

const ITEMS_AT_ONCE = 100;

/** Continues work that a crash or a lost ticket left undone. Returns how many outboxes it could not empty. */
export async function finishOverdue(engine: Engine, queueOn: boolean, deadline: number): Promise<number> {
  const { ports } = engine;
  const { store, clock } = ports;
  const startedAt = clock.now();
  let stuck = 0;

  async function finishShard(shard: number): Promise<void> {
    let cursor: string | undefined;
    do {
      const page = await withRetries(ports, () => store.overdue(shard, startedAt, cursor));
      const finishInTime = async (key: Key) => {
        if (clock.now() < deadline && !(await finishOverdueItem(new UnitOfWork(engine), key, queueOn))) stuck++;
      };
      await pMap(page.entries, finishInTime, { concurrency: ITEMS_AT_ONCE });
      cursor = page.cursor;
    } while (cursor !== undefined && clock.now() < deadline);
  }

  await Promise.all(Array.from({ length: await countShards(ports) }, (_, shard) => finishShard(shard)));
  return stuck;
}

/** Resolves to false when the item's effects could not be sent. */
async function finishOverdueItem(unit: UnitOfWork, key: Key, queueOn: boolean): Promise<boolean> {
  await unit.load([key]);
  const found = unit.item(key);
  if (!found || !isOverdue(found, unit.engine.ruleContext())) return true;
  try {
    const wake = () => unit.update(key, (item, context) => item && wakeOverdue(item, queueOn, context));
    // One whose ticket is overdue is woken first, or its old ticket would be sent once more.
    const isWoken = (await wake()).status === 'committed';
    await flush(unit, [key]);
    if (!isWoken) await wake();
    await flush(unit);
    return true;
  } catch (error) {
    unit.engine.ports.monitor.log('error', 'An outbox is stuck', { item: key.pk, error: headline(reasonFor(error)) });
    await unit.update(key, (item) => item && backOff(item));
    return false;
  }
}
