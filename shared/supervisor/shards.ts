import { FRESH, type ShardsInUse } from '../core/items.ts';
import { keys, shardsToRead } from '../core/layout.ts';
import type { Engine } from '../engine/engine.ts';
import { persist } from '../engine/time.ts';
import { View } from '../engine/view.ts';

/**
 * Stores the highest number of shards that the indexes have had, so that a deploy which lowers it hides nothing.
 * Each round also scans one more page of them, for items that were written under a count that no round saw.
 */
export async function trackShards(engine: Engine): Promise<void> {
  const { ports } = engine;
  const view = new View(engine);
  const stored = () => {
    const item = view.item(keys.shards());
    return item?.type === 'shards' ? item : undefined;
  };
  await view.load([keys.shards()]);
  const { shards, cursor } = await persist(ports, () => ports.store.scanShards(stored()?.cursor));

  await view.change({}, () => {
    const last = stored();
    const count = Math.max(shardsToRead(last, ports.settings), shards);
    if (count === last?.count && cursor === last.cursor) return undefined;
    const next: ShardsInUse = { ...(last ?? FRESH), type: 'shards', count, cursor };
    return { others: [next] };
  });
}
