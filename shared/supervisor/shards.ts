import { save } from '../core/model/decision.ts';
import { FRESH } from '../core/model/items.ts';
import { keys } from '../core/table/keys.ts';
import { shardsToRead } from '../core/table/rows.ts';
import type { Engine } from '../engine/engine.ts';
import { withRetries } from '../engine/retries.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';

/**
 * Stores the highest number of shards that the indexes have had, so that a deploy which lowers it hides nothing. Each
 * round also scans one more page of the indexes, in case the number went up and down between two rounds.
 */
export async function trackShards(engine: Engine): Promise<void> {
  const { ports } = engine;
  const unit = new UnitOfWork(engine);
  await unit.load([keys.shards()]);
  const { shards, cursor } = await withRetries(ports, () => ports.store.scanShards(unit.item(keys.shards())?.cursor));

  await unit.update(keys.shards(), (last) => {
    const count = Math.max(shardsToRead(last, ports.settings), shards);
    if (count === last?.count && cursor === last.cursor) return undefined;
    return save({ ...(last ?? FRESH), type: 'shards', count, cursor });
  });
}
