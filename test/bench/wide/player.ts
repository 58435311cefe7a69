import { expectDepth } from '../depth.ts';
import type { BatchShape } from '../events.ts';
import { MODELLED } from '../proxy.ts';
import type { Rig, Sample } from '../rig.ts';
import { verifyOrders } from '../verify.ts';
import type { Scenario } from './scenario.ts';

/** Times the second of two like batches, since the first loads clients and opens connections. */
async function secondBatch(rig: Rig, shape: BatchShape) {
  const { lambda } = await rig.start('antidote');
  await rig.play(lambda, rig.batches(1, shape));
  const sample = await rig.play(lambda, rig.batches(1, shape), MODELLED);
  await expectDepth(rig, 0, shape.action === 'fail' ? 2 * shape.size : 0);
  return sample;
}

/** A conversation whose first message is dead, and the batches that will be parked behind it. */
async function hold(rig: Rig, size: number) {
  const { lambda } = await rig.start('antidote');
  await rig.play(lambda, rig.batches(1, { size: 1, groups: 1, action: 'reject' }));
  return { lambda, events: rig.batches(size / 10, { size: 10, groups: 1 }) };
}

export const PLAYER_SCENARIOS: readonly Scenario[] = [
  { name: 'A batch that all fails', usualSize: 10, run: (rig, size) => secondBatch(rig, { size, action: 'fail' }) },
  {
    name: 'A batch of tickets that all fail again',
    usualSize: 10,
    noWaits: true,
    async run(rig, size) {
      const { lambda } = await rig.start('antidote');
      await rig.play(lambda, rig.batches(1, { size, action: 'fail' }));
      const Records = [];
      for (let batch = 0; batch < size / 10; batch++) Records.push(...(await rig.nextBatch(0)).Records);
      const sample = await rig.deliver(lambda, [{ Records }], MODELLED);
      await expectDepth(rig, 0, size);
      return sample;
    },
  },
  { name: '200 KB bodies that commit', usualSize: 3, run: (rig, size) => secondBatch(rig, { size, bytes: 200_000 }) },
  {
    name: '200 KB bodies that fail',
    usualSize: 3,
    run: (rig, size) => secondBatch(rig, { size, bytes: 200_000, action: 'fail' }),
  },
  {
    name: 'Parking behind a held conversation',
    usualSize: 50,
    fifo: true,
    async run(rig, size) {
      const { lambda, events } = await hold(rig, size);
      return rig.deliver(lambda, events, MODELLED);
    },
  },
  {
    name: 'Releasing a held conversation',
    usualSize: 50,
    fifo: true,
    async run(rig, size) {
      const { lambda, events } = await hold(rig, size);
      await rig.deliver(lambda, events);
      await rig.invoke((await rig.start('operator')).lambda, [{ verb: 'discard' }]);

      // A release that runs out of time leaves a ticket for the next invocation.
      const total = { calls: [] as Sample['calls'], cpuMs: 0, wallMs: 0 };
      for (let event = await rig.nextBatch(); event.Records.length > 0; event = await rig.nextBatch()) {
        const { calls, cpuMs, wallMs } = await rig.deliver(lambda, [event], MODELLED);
        total.calls = total.calls.concat(calls);
        total.cpuMs += cpuMs;
        total.wallMs += wallMs;
      }
      await verifyOrders(rig.resources, events);
      return total;
    },
  },
];
