import { ownerOf, stopReleasing, takeRelease, wakeBacklog, withoutOwner } from '../core/conversation/release.ts';
import type { Trigger } from '../core/lifecycle/triage.ts';
import { LIMITS } from '../core/model/limits.ts';
import { keys } from '../core/table/keys.ts';
import { heads } from '../engine/backlog.ts';
import { flush } from '../engine/effects.ts';
import type { Subject } from '../engine/unit-of-work.ts';
import { advance } from './advance.ts';
import { untilStored } from './grouping.ts';
import type { LaneContext } from './message-run.ts';
import type { Progress } from './progress.ts';
import { NO_TIME, RECHECK_MS } from './progress.ts';

/** After this many reads of the backlog in which its head does not move, it is left to the supervisor. */
const MAX_IDLE_READS = 3;

/**
 * Plays a conversation's parked messages in order, until the backlog is empty or its head has to wait. When time runs
 * out first, a ticket hands the rest to the next invocation. It does nothing while another player owns the release.
 */
export async function release(
  lane: LaneContext,
  cause: Subject & Pick<Trigger, 'redelivered' | 'ticket'>,
): Promise<Progress> {
  const { unit, batch } = lane;
  await unit.pending.store();
  const handle = (await unit.loadState(cause)).conversation?.handle;
  if (handle === undefined) return 'done';
  const key = keys.conversation(handle);
  const conversation = () => unit.conversation(handle);
  const isOwned = () => ownerOf(conversation(), batch.ports.clock.now()) !== undefined;
  if (!isOwned()) await flush(unit, [key], cause);
  if (!batch.queueOn && conversation().backlog.releasing) return { afterMs: RECHECK_MS };

  const owner = { token: batch.ports.chance.token(), until: batch.invocation.deadline + LIMITS.clockSkewMs };
  const isOurs = () => conversation().backlog.owner?.token === owner.token;
  let lastOwnerDied = false;
  await unit.update(key, (_, { now }) => {
    if (!isOurs()) lastOwnerDied = conversation().backlog.owner !== undefined;
    return takeRelease(conversation(), owner, now);
  });
  // If this very SQS message began the owner's release, it is what brings a player back should the owner have died.
  if (!isOurs()) return cause.redelivered && isOwned() ? { afterMs: RECHECK_MS } : 'done';

  // After a crash each commit is stored at once, so that the head reaches the message that caused it.
  const releaser = { ...lane, regroup: undefined, groupsCommits: lane.handlers.groupCommit && !lastOwnerDied };
  let progress: Progress = 'done';
  try {
    for (let idle = 0; isOurs() && progress === 'done' && idle < MAX_IDLE_READS; lastOwnerDied = false) {
      const from = conversation().backlog.head;
      progress = await untilStored(unit, () => playBacklog(releaser, handle, lastOwnerDied));
      idle = conversation().backlog.head === from ? idle + 1 : 0;
    }
  } finally {
    await unit.update(key, (_, context) => {
      const free = withoutOwner(conversation(), owner);
      return free && { conversation: progress === NO_TIME ? wakeBacklog(free, context) : free };
    });
  }
  await flush(unit);
  return progress === NO_TIME ? 'done' : progress;
}

/** After a crash, the first message is the one that was running, so it alone needs a claim. */
async function playBacklog(lane: LaneContext, handle: string, afterCrash: boolean): Promise<Progress> {
  const { unit, batch } = lane;
  let head: string | undefined;
  for await (const id of heads(unit, handle, () => batch.readSwitch())) {
    if (!unit.conversation(handle).backlog.releasing) return 'done';
    if (id === undefined) {
      if (batch.hasTimeFor(0)) continue;
      return NO_TIME;
    }
    const progress = await advance(lane, { id, conversation: handle, redelivered: afterCrash && head === undefined });
    if (progress !== 'done') return progress;
    head = id;
  }
  // The head is now on the ladder or dead, and whoever finishes it will release the next.
  await unit.change({ id: head, conversation: handle }, stopReleasing);
  return 'done';
}
