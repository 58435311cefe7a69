import type { QueueSwitch } from '../core/model/items.ts';
import { blankSwitch, MASTER_COPY } from '../core/retry/queue-switch.ts';
import { addressOf, keys } from '../core/table/keys.ts';
import type { Engine } from './engine.ts';

export async function readSwitch(engine: Engine, copy = MASTER_COPY): Promise<QueueSwitch> {
  const key = keys.switch(copy);
  const stored = (await engine.read([key])).get(addressOf(key));
  return stored?.type === 'switch' ? stored : blankSwitch(copy);
}
