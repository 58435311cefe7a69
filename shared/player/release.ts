import { askForRelease, stopReleasing } from '../core/conversation/backlog.ts';
import type { Trigger } from '../core/lifecycle/triage.ts';
import { heads } from '../engine/backlog.ts';
import { flush } from '../engine/effects.ts';
import { advance } from './advance.ts';
import type { LaneContext, Progress } from './message-run.ts';

/** After this many reads of the backlog in which its head does not move, it is left to the supervisor. */
const MAX_IDLE_READS = 3;

/**
 * Plays a conversation's parked messages in order, until the backlog is empty or its head has to wait. When time runs
 * out first, a ticket hands the rest to the next invocation.
 */
export async function release(
  lane: LaneContext,
  handle: string,
  { redelivered, ticket }: Pick<Trigger, 'redelivered' | 'ticket'>,
): Promise<Progress> {
  const { unit } = lane;
  const subject = { conversation: handle };
  await unit.loadState(subject);
  await flush(unit, unit.keysOf(subject), ticket?.ticketId);

  const backlog = () => unit.conversation(handle).backlog;
  // The entries that were read ahead can be out of date, so the backlog is read again while it is still releasing.
  for (let idle = 0; backlog().releasing && idle < MAX_IDLE_READS; ) {
    const from = backlog().head;
    const progress = await playBacklog(lane, handle, redelivered);
    if (progress === 'later') return progress;
    if (progress === 'no-time') {
      await unit.change(subject, askForRelease);
      await flush(unit);
      break;
    }
    idle = backlog().head === from ? idle + 1 : 0;
  }
  return 'done';
}

async function playBacklog(lane: LaneContext, handle: string, redelivered: boolean): Promise<Progress> {
  const { unit, batch } = lane;
  let head: string | undefined;
  for await (const id of heads(unit, handle, () => batch.readSwitch())) {
    if (id === undefined) {
      if (batch.hasTimeFor(0)) continue;
      return 'no-time';
    }
    head = id;
    const progress = await advance(lane, { id, conversation: handle, redelivered });
    if (progress !== 'done') return progress;
  }
  // The head is now on the ladder or dead, and whoever finishes it will release the next.
  await unit.change({ id: head, conversation: handle }, stopReleasing);
  return 'done';
}
