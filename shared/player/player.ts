import { arrivalOf } from '../core/message/arrival.ts';
import { contentOf } from '../core/message/wire.ts';
import { chunked } from '../core/model/chunked.ts';
import { SECOND } from '../core/model/settings.ts';
import { reportFault } from '../engine/report.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';
import type { Delivery, Invocation, Ports } from '../ports.ts';
import { Batch } from './batch.ts';
import type { Handlers } from './handlers.ts';
import type { Job } from './lane.ts';
import { GOES_BACK, playLane } from './lane.ts';

/** A 6 MB batch can have 5,000 messages, and the records and calls of so many failures do not fit in 256 MB. */
const LANES_AT_ONCE = 1000;

/** Deals with one batch from SQS, and returns the deliveries that must come back. */
export function playBatch(
  ports: Ports,
  handlers: Handlers,
  deliveries: readonly Delivery[],
  invocation: Invocation,
): Promise<Delivery[]> {
  return runLanes(new Batch(ports, invocation, { deliveries, handlers }), handlers, deliveries);
}

/** The same with no user code: whatever would run is paused instead, so that SQS need not keep it. */
export function storeBatch(ports: Ports, deliveries: readonly Delivery[], invocation: Invocation): Promise<Delivery[]> {
  return runLanes(new Batch(ports, invocation, { deliveries, storeOnly: true }), { components: new Map() }, deliveries);
}

async function runLanes(batch: Batch, handlers: Handlers, deliveries: readonly Delivery[]): Promise<Delivery[]> {
  const { ports } = batch;
  // A lane is the jobs that must happen one after another. Lanes run side by side.
  const lanes = new Map<string, Job[]>();
  const unreadable: Delivery[] = [];
  for (const delivery of deliveries) {
    const group = ports.settings.fifo ? delivery.group : undefined;
    try {
      // What follows an unreadable message in its group must come back with it.
      if (group !== undefined && unreadable.some((other) => other.group === group)) {
        unreadable.push(delivery);
        continue;
      }
      const job = jobFor(delivery, handlers, ports.settings.fifo);
      const name =
        (job.arrival || job.locksGroup) && group !== undefined
          ? `group ${group}`
          : `id ${job.id ?? job.conversation ?? job.ticket?.circuit}`;
      lanes.set(name, [...(lanes.get(name) ?? []), job]);
    } catch (error) {
      reportFault(batch.ports.monitor, GOES_BACK, delivery.origin.sqsMessageId, error);
      unreadable.push(delivery);
    }
  }

  batch.deliveries.settle([], unreadable);

  // The supervisor's empty batch has no lane to wait for this read, or to catch its failure.
  const switchRead = lanes.size > 0 ? batch.readSwitch() : Promise.resolve();
  const { groupCommit = false } = handlers;
  const losers: Job[] = [];
  const play = (jobs: Job[], mayRegroup: boolean) => {
    const lane = {
      batch,
      handlers,
      unit: new UnitOfWork(batch.engine, { groupCommit }),
      deliveries: jobs.map(({ delivery }) => delivery),
      groupsCommits: groupCommit && jobs.length > 1,
      regroup: mayRegroup && jobs.length === 1 ? () => void losers.push(...jobs) : undefined,
    };
    return batch.runner.lane(() => playLane(lane, jobs, switchRead));
  };
  // Each set finishes before the next starts, or a new lane could start beside one that must run alone.
  for (const some of chunked([...lanes.values()], LANES_AT_ONCE)) {
    await Promise.all(some.map((jobs) => play(jobs, groupCommit && !ports.settings.fifo)));
  }
  if (losers.length > 0) await play(losers, false);
  const left = await batch.deliveries.end();
  await batch.circuits.report(batch.engine, batch.queueSwitch);
  await batch.outcomes.finished(batch.invocation.deadline);
  reportOldest(batch.ports, left);
  batch.end();
  return left;
}

function jobFor(delivery: Delivery, handlers: Handlers, fifo: boolean): Job {
  const { payload, origin } = delivery;
  const content = contentOf(payload);
  const redelivered = delivery.receiveCount > 1;
  if (content.type === 'ticket') {
    const { ticket } = content;
    const locksGroup = delivery.group !== undefined && delivery.group === ticket.conversation;
    return { delivery, redelivered, ticket, locksGroup, id: ticket.id, conversation: ticket.conversation };
  }
  // A standard queue may have groups too, but those are for fairness and promise no order.
  const conversation = fifo ? delivery.group : undefined;
  const arrival = arrivalOf({ payload, origin, conversation }, handlers, content);
  return { delivery, redelivered, arrival, id: arrival.id, conversation };
}

/** SQS leaves a message out of its own age metric after three receives, and still deletes it after 14 days. */
function reportOldest({ monitor, clock }: Ports, returned: readonly Delivery[]): void {
  const ages = returned.filter(({ queue }) => queue === 'input').map(({ origin }) => clock.now() - origin.sentAt);
  if (ages.length > 0) monitor.metrics({ OldestReturnedSeconds: Math.round(Math.max(...ages) / SECOND) });
}
