import { save } from '../core/model/decision.ts';
import { SECOND } from '../core/model/settings.ts';
import { MASTER_COPY } from '../core/retry/queue-switch.ts';
import { keys } from '../core/table/keys.ts';
import type { Engine } from '../engine/engine.ts';
import { sleep } from '../engine/retries.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';
import { planMappings } from './mapping-plan.ts';

const POLL_MS = 2 * SECOND;

/** Stops the player's mappings while the queue is off, and afterwards starts those that it stopped. */
export async function followSwitch(engine: Engine, deadline: number): Promise<void> {
  const { mappings, clock } = engine.ports;
  const unit = new UnitOfWork(engine);

  while (clock.now() < deadline) {
    await unit.reload([keys.switch(MASTER_COPY), keys.mappings(), keys.player()]);
    // Lambda would take each message the moment that it came back, and leave none for the supervisor to rescue.
    const on = unit.queueSwitch().on && !unit.item(keys.player())?.rescuing;
    const stored = unit.item(keys.mappings());
    if (on && !stored?.stopped.length) return;

    const plan = planMappings(on, await mappings.list(), stored, clock.now());
    // The list is stored first, so that a crash cannot leave a mapping stopped with nobody to start it.
    const { toStore } = plan;
    if (toStore) {
      const { status } = await unit.update(keys.mappings(), (current) =>
        current === stored ? save(toStore) : undefined,
      );
      if (status !== 'committed') continue;
    }
    if (plan.settled) return;
    const accepted = await Promise.all(plan.toChange.map((id) => mappings.setEnabled(id, on)));
    if (!accepted.includes(true)) await sleep(clock, POLL_MS);
  }
}
