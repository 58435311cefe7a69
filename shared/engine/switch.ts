import type { QueueSwitch } from '../core/model/items.ts';
import { MASTER_COPY } from '../core/retry/queue-switch.ts';
import { keys } from '../core/table/keys.ts';
import type { Engine } from './engine.ts';
import { UnitOfWork } from './unit-of-work.ts';

export async function readSwitch(engine: Engine): Promise<QueueSwitch> {
  const unit = new UnitOfWork(engine);
  await unit.load([keys.switch(MASTER_COPY)]);
  return unit.queueSwitch();
}
