import { admitAll } from '../core/lifecycle/admission.ts';
import { type Trigger, triage } from '../core/lifecycle/triage.ts';
import type { Arrival } from '../core/message/arrival.ts';
import { SQS } from '../core/model/limits.ts';
import type { LaneContext } from './message-run.ts';

/**
 * Parks as many of a lane's next messages as simply need parking, in one commit. Resolves to how many that was,
 * and leaves anything else to be dealt with one message at a time.
 */
export async function parkTogether(
  { unit, batch }: LaneContext,
  triggers: readonly Pick<Trigger, 'arrival'>[],
): Promise<number> {
  if (triggers.length < 2 || !batch.queueOn || !batch.hasTimeFor(0)) return 0;
  const now = batch.ports.clock.now();
  const arrivals: Arrival[] = [];
  for (const { arrival } of triggers.slice(0, SQS.maxBatch)) {
    if (!arrival || arrivals.some(({ id }) => id === arrival.id)) break;
    const trigger = { id: arrival.id, conversation: arrival.conversation, arrival, redelivered: false };
    if (triage(unit.state(trigger), trigger, batch.queueSwitch, now) !== 'park') break;
    arrivals.push(arrival);
  }
  const [first] = arrivals;
  if (!first) return 0;
  const { status } = await unit.changeOnce(first, ({ conversation }, context) =>
    admitAll(arrivals, conversation, context),
  );
  return status === 'committed' ? arrivals.length : 0;
}
