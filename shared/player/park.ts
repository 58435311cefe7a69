import { admitAll } from '../core/lifecycle/admission.ts';
import { type Trigger, triage } from '../core/lifecycle/triage.ts';
import type { Arrival } from '../core/message/arrival.ts';
import { componentOf } from '../core/message/arrival.ts';
import { SQS } from '../core/model/limits.ts';
import { SECOND } from '../core/model/settings.ts';
import { circuitOf } from '../core/retry/circuit-flags.ts';
import { sleep } from '../engine/retries.ts';
import type { LaneContext } from './message-run.ts';

const PAUSE_PER_COMMIT_TIME = 8;
const LONGEST_PAUSE_MS = 200;

/**
 * Parks as many of a lane's next messages as simply need parking, in one commit. Resolves to how many that was,
 * and leaves anything else to be dealt with one message at a time.
 */
export async function parkTogether(
  { unit, batch }: LaneContext,
  triggers: readonly Pick<Trigger, 'arrival'>[],
): Promise<number> {
  if (!batch.queueOn || !batch.hasTimeFor(0)) return 0;
  const now = batch.ports.clock.now();
  const arrivals: Arrival[] = [];
  for (const { arrival } of triggers.slice(0, SQS.maxBatch)) {
    if (!arrival || arrivals.some(({ id }) => id === arrival.id)) break;
    const trigger = { id: arrival.id, conversation: arrival.conversation, arrival, redelivered: false };
    if (triage(unit.state(trigger), trigger, batch.triageContext) !== 'park') break;
    arrivals.push(arrival);
  }
  const [first] = arrivals;
  if (!first) return 0;
  const isBusy = now - (unit.state(first).conversation?.updatedAt ?? 0) < SECOND;
  const { status } = await unit.changeOnce(first, ({ conversation }, context) =>
    admitAll(arrivals, conversation, context),
  );
  if (status !== 'committed') return 0;
  for (const { content } of arrivals) batch.circuits.noteParked(circuitOf({ component: componentOf(content) }));

  // Steady arrivals would write the conversation without a break, and a retry or a command could never commit between
  // them. The group is locked until this lane ends, so a pause here leaves room.
  const pauseMs = Math.min(PAUSE_PER_COMMIT_TIME * (batch.ports.clock.now() - now), LONGEST_PAUSE_MS);
  if (isBusy && pauseMs > 0) await sleep(batch.ports.clock, pauseMs);
  return arrivals.length;
}
