import { save } from '../core/model/decision.ts';
import type { Counts, QueueSwitch } from '../core/model/items.ts';
import { startResuming } from '../core/retry/circuit.ts';
import { isOpen } from '../core/retry/circuit-flags.ts';
import { allFinished } from '../engine/all-finished.ts';
import { changeCircuit } from '../engine/circuit.ts';
import type { Engine } from '../engine/engine.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';

/** Starts resuming the paused messages that no circuit is holding or resuming, such as rescued ones. */
export async function resumePaused(engine: Engine, queueSwitch: QueueSwitch, { pausedBy = {} }: Counts): Promise<void> {
  const resume = (name: string) =>
    changeCircuit(new UnitOfWork(engine), name, ({ circuit }, context) =>
      circuit.open || circuit.resuming ? undefined : save(startResuming(circuit, context)),
    );
  await allFinished(
    Object.keys(pausedBy)
      .filter((name) => !isOpen(queueSwitch, name))
      .map(resume),
  );
}
