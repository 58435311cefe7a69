import { isHeld } from '../core/conversation/backlog.ts';
import { isFinished } from '../core/lifecycle/record.ts';
import type { Trigger } from '../core/lifecycle/triage.ts';
import { reportFault } from '../engine/report.ts';
import type { Delivery } from '../ports.ts';
import { advance } from './advance.ts';
import type { LaneContext, Progress } from './message-run.ts';
import { parkTogether } from './park.ts';
import { release } from './release.ts';

/** A delivery, and the message that it is about. A ticket for a conversation's backlog has no `id`. */
export interface Job extends Omit<Trigger, 'id'> {
  readonly id: string | undefined;
  readonly delivery: Delivery;
}

export const GOES_BACK = 'A message goes back to its queue, uncounted';

/** Runs a lane's jobs in order. It stops at the first that is not done, so that later ones cannot overtake it. */
export async function playLane(lane: LaneContext, jobs: readonly Job[], switchRead: Promise<void>) {
  const { unit, batch } = lane;
  let done = 0;
  let why: Progress = 'done';
  try {
    await Promise.all([switchRead, unit.load(jobs.flatMap((job) => unit.keysOf(job)))]);
    for (let job = jobs[0]; job && why === 'done'; job = jobs[done]) {
      const parked =
        job.arrival && isHeld(unit.state(job).conversation) ? await parkTogether(lane, jobs.slice(done)) : 0;
      if (parked === 0) why = await playJob(lane, job);
      if (why === 'done') done += Math.max(parked, 1);
    }
  } catch (error) {
    why = 'later';
    reportFault(batch.ports.monitor, GOES_BACK, jobs[done]?.id, error);
  }
  return { left: jobs.slice(done).map(({ delivery }) => delivery), why };
}

async function playJob(lane: LaneContext, job: Job): Promise<Progress> {
  const { id, redelivered } = job;
  if (id === undefined) return job.conversation === undefined ? 'done' : release(lane, job.conversation, job);

  const before = lane.unit.message(id);
  const progress = await advance(lane, { ...job, id });
  const { message, conversation } = lane.unit.state(job);
  // The player that finishes a backlog's head runs the parked messages. One that only got a duplicate does not.
  const finishedHere = before && message && isFinished(message) && (redelivered || !isFinished(before));
  if (progress !== 'done' || !finishedHere || !conversation?.backlog.releasing) return progress;
  return release(lane, conversation.handle, { redelivered: redelivered && isFinished(before) });
}
