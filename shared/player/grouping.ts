import type { Work } from '../core/lifecycle/work.ts';
import { GroupUndone } from '../engine/commit-group.ts';
import { flush } from '../engine/effects.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import type { MessageRun } from './message-run.ts';

/**
 * Runs work whose commits may be pending, until all that it has committed is stored. Where some of that is undone, the
 * work starts again from what is stored.
 */
export async function untilStored<T>(unit: UnitOfWork, work: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      const result = await work();
      if (!unit.pending.isEmpty) await unit.pending.store();
      if (unit.unflushed().length > 0) await flush(unit);
      return result;
    } catch (error) {
      // One message's fault must not keep those before it from committing.
      await unit.pending.restart();
      if (!(error instanceof GroupUndone)) throw error;
    }
  }
}

/** A claim must be gone before the next handler starts, or that handler's crash would be blamed on this message. */
export const mayWaitForGroup = (run: MessageRun, work: Work): boolean =>
  run.lane.groupsCommits === true && !run.record?.claim && !run.isProbe && !work.alias && !work.cancelled?.length;
