import { isHeld } from '../core/conversation/backlog.ts';
import type { Trigger } from '../core/lifecycle/triage.ts';
import { ContentionError } from '../engine/faults.ts';
import { reportFault } from '../engine/report.ts';
import type { Delivery } from '../ports.ts';
import { advance } from './advance.ts';
import { wakeCircuit } from './circuit/wake.ts';
import { untilStored } from './grouping.ts';
import type { LaneContext } from './message-run.ts';
import { parkTogether } from './park.ts';
import type { Progress } from './progress.ts';
import { afterContention, afterRelease, REGROUPED } from './progress.ts';
import { release } from './release.ts';

/** A delivery, and the message that it is about. A ticket for a conversation's backlog has no `id`. */
export interface Job extends Omit<Trigger, 'id'> {
  readonly id: string | undefined;
  readonly delivery: Delivery;
}

export const GOES_BACK = 'A message goes back to its queue, uncounted';

/** Runs a lane's jobs in order. It stops at the first that is not done, so that later ones cannot overtake it. */
export async function playLane(lane: LaneContext, jobs: readonly Job[], switchRead: Promise<void>): Promise<void> {
  const { unit, batch, deliveries } = lane;
  let done = 0;
  let progress: Progress;

  async function playFrom(start: number): Promise<Progress> {
    for (let next = start, job = jobs[next]; job; job = jobs[next]) {
      const parked =
        job.arrival && isHeld(unit.state(job).conversation) ? await parkTogether(lane, jobs.slice(next)) : 0;
      const result = parked > 0 ? 'done' : await playJob(lane, job);
      if (result !== 'done') return result;
      next += Math.max(parked, 1);
      const reached = next;
      unit.pending.whenStored(() => {
        done = reached;
      });
    }
    return 'done';
  }

  try {
    await Promise.all([switchRead, unit.load(jobs.flatMap((job) => unit.keysOf(job)))]);
    progress = await untilStored(unit, () => playFrom(done));
  } catch (error) {
    // Whoever gets them again finds that they have committed, and sends what they staged.
    if (lane.groupsCommits && unit.unflushed().length > 0) done = 0;
    progress = error instanceof ContentionError ? afterContention(batch.ports, deliveries[done]) : {};
    reportFault(batch.ports.monitor, GOES_BACK, jobs[done]?.id, error);
  }
  if (progress === REGROUPED) return lane.regroup?.();
  batch.deliveries.settle(
    deliveries.slice(0, done),
    deliveries.slice(done),
    typeof progress === 'object' ? progress : {},
  );
}

/** Whoever finds a backlog ready to be released, and with no owner, releases it: before an arrival, or after any job. */
async function playJob(lane: LaneContext, job: Job): Promise<Progress> {
  const { id, arrival, ticket } = job;
  if (ticket?.circuit !== undefined) return wakeCircuit(lane, ticket.circuit, job);
  const isReleasing = () => lane.unit.state(job).conversation?.backlog.releasing;
  if (arrival && isReleasing()) {
    const progress = await release(lane, { ...job, redelivered: false });
    if (progress !== 'done') return progress;
    if (isReleasing()) return afterRelease(lane.unit.state(job).conversation);
  }
  const progress = id === undefined ? 'done' : await advance(lane, { ...job, id });
  return progress === 'done' && (id === undefined || isReleasing()) ? release(lane, job) : progress;
}
