import pMap from 'p-map';
import type { Key } from '../core/layout.ts';
import { headline, reasonFor } from '../core/reason.ts';
import { backOff, isOverdue, nudge } from '../core/supervision.ts';
import { flush } from '../engine/effects.ts';
import type { Engine } from '../engine/engine.ts';
import { countShards } from '../engine/shelves.ts';
import { persist } from '../engine/time.ts';
import { View } from '../engine/view.ts';

const ITEMS_AT_ONCE = 100;

/** Finishes what no redelivery will, and returns how many outboxes it could not empty. */
export async function tendOverdue(engine: Engine, queueOn: boolean, deadline: number): Promise<number> {
  const { ports } = engine;
  const { store, clock } = ports;
  const startedAt = clock.now();
  let stuck = 0;

  async function tendShard(shard: number): Promise<void> {
    let cursor: string | undefined;
    do {
      const page = await persist(ports, () => store.overdue(shard, startedAt, cursor));
      const tendInTime = async (key: Key) => {
        if (clock.now() < deadline && !(await tend(new View(engine), key, queueOn))) stuck++;
      };
      await pMap(page.entries, tendInTime, { concurrency: ITEMS_AT_ONCE });
      cursor = page.cursor;
    } while (cursor !== undefined && clock.now() < deadline);
  }

  await Promise.all(Array.from({ length: await countShards(ports) }, (_, shard) => tendShard(shard)));
  return stuck;
}

/** Resolves to false when the item's effects could not be sent. */
async function tend(view: View, key: Key, queueOn: boolean): Promise<boolean> {
  await view.load([key]);
  const found = view.item(key);
  if (!found || !isOverdue(found, view.engine.moment())) return true;
  try {
    await flush(view, [key]);
    await view.change({}, (_, moment) => {
      const item = view.item(key);
      return item && nudge(item, queueOn, moment);
    });
    await flush(view);
    return true;
  } catch (error) {
    view.engine.ports.monitor.log('error', 'An outbox is stuck', { item: key.pk, error: headline(reasonFor(error)) });
    await view.change({}, () => {
      const item = view.item(key);
      return item && backOff(item);
    });
    return false;
  }
}
