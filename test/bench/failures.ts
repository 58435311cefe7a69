import { expectDepth } from './depth.ts';
import { type Lab, withRig } from './rig.ts';
import { Meter } from './units.ts';

const SIZE = 10;

/** The input queue's attempts share an invocation. Each later one has a ticket, and the 6th moves the message on. */
const INVOCATIONS = [
  { attempts: '1 to 3 together', leavesOn: 0 },
  { attempts: '4', leavesOn: 0 },
  { attempts: '5', leavesOn: 0 },
  { attempts: '6', leavesOn: 1 },
] as const;

export type Failures = Awaited<ReturnType<typeof measureFailures>>;

/** What each invocation costs one message, when its whole batch fails. */
export function measureFailures(lab: Lab) {
  return withRig(lab, { noWaits: true }, async (rig) => {
    const { lambda } = await rig.start('antidote');
    const meter = new Meter();
    const costs = [];
    for (const { attempts, leavesOn } of INVOCATIONS) {
      const events = costs.length === 0 ? rig.batches(1, { size: SIZE, action: 'fail' }) : [await rig.nextBatch(0)];
      const { calls } = await rig.deliver(lambda, events);
      await expectDepth(rig, leavesOn, SIZE);
      const { tableWrites, statusIndexWrites, dueIndexWrites, reads } = meter.unitsOf(calls);
      costs.push({
        attempts,
        calls: calls.length / SIZE,
        writes: tableWrites / SIZE,
        statusWrites: statusIndexWrites / SIZE,
        dueWrites: dueIndexWrites / SIZE,
        reads: reads / SIZE,
      });
    }
    return costs;
  });
}
