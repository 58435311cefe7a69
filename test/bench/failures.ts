import { type Lab, withRig } from './rig.ts';
import { Meter } from './units.ts';

const SIZE = 10;

/** As many as the input queue gives. The last one moves the message to a retry queue. */
const ATTEMPTS = 3;

export type Failures = Awaited<ReturnType<typeof measureFailures>>;

/** What each failed attempt costs one message, when its whole batch fails. */
export function measureFailures(lab: Lab) {
  return withRig(lab, {}, async (rig) => {
    const { lambda } = await rig.start('antidote');
    const meter = new Meter();
    const attempts = [];
    for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
      const events: SQSEvent[] =
        attempt === 1 ? rig.batches(1, { size: SIZE, action: 'fail' }) : [await rig.nextBatch()];
      const { calls } = await rig.deliver(lambda, events);
      const {
        tableWrites: writes,
        statusIndexWrites: statusWrites,
        dueIndexWrites: dueWrites,
        reads,
      } = meter.unitsOf(calls);
      attempts.push({
        attempt,
        calls: calls.length / SIZE,
        writes: writes / SIZE,
        statusWrites: statusWrites / SIZE,
        dueWrites: dueWrites / SIZE,
        reads: reads / SIZE,
      });
    }
    return attempts;
  });
}
