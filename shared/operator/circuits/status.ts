import { SYSTEM } from '../../core/model/decision.ts';
import type { Counts, OpenCircuit, QueueSwitch } from '../../core/model/items.ts';
import { pausedCountOf } from '../../core/table/counts.ts';
import { keys } from '../../core/table/keys.ts';
import type { Engine } from '../../engine/engine.ts';
import { UnitOfWork } from '../../engine/unit-of-work.ts';

export interface CircuitStatus {
  /** Its component's name, or `onMessage`. */
  readonly name: string;
  /** One that is `closed` is shown only for its paused messages, which the supervisor resumes once they can play. */
  readonly state: 'open' | 'resuming' | 'closed';
  /** How many of its messages wait. */
  readonly paused: number;
  /** When it opened, or began to resume. */
  readonly since: number | undefined;
  /** While it is open: who opened it, and why. */
  readonly cause: (Pick<OpenCircuit, 'by' | 'reason' | 'error'> & { readonly byHand: boolean }) | undefined;
  /** It has no error until that attempt has failed. */
  readonly lastProbe: OpenCircuit['lastProbe'];
}

/** The circuits that are open, are resuming, or have paused messages, by name. */
export async function circuitsOf(engine: Engine, queueSwitch: QueueSwitch, counts: Counts): Promise<CircuitStatus[]> {
  const flagged = (queueSwitch.circuits ?? []).map(({ name }) => name);
  const names = [...new Set([...flagged, ...Object.keys(counts.pausedBy ?? {})])].sort();
  const unit = new UnitOfWork(engine);
  await unit.load(names.map(keys.circuit));
  return names
    .map((name): CircuitStatus => {
      const { open, resuming } = unit.item(keys.circuit(name)) ?? {};
      return {
        name,
        state: open ? 'open' : resuming ? 'resuming' : 'closed',
        paused: pausedCountOf(counts, name),
        since: open?.at ?? resuming?.since,
        cause: open && { by: open.by, byHand: open.by !== SYSTEM, reason: open.reason, error: open.error },
        lastProbe: open?.lastProbe,
      };
    })
    .filter(({ state, paused }) => state !== 'closed' || paused > 0);
}
