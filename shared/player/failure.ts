import type { Abort } from '../core/retry/abort.ts';
import { abort } from '../core/retry/abort.ts';
import { defer, mayDefer } from '../core/retry/defer.ts';
import { MASTER_COPY } from '../core/retry/queue-switch.ts';
import { keys } from '../core/table/keys.ts';
import { failProbe } from './circuit/probe.ts';
import type { MessageRun } from './message-run.ts';
import type { Progress } from './progress.ts';

/** Stores a failed attempt: counted, or as a wait if the error has asked for that. */
export async function storeFailure(run: MessageRun, failure: Abort): Promise<Progress> {
  if (run.isProbe) return failProbe(run, failure);
  const { unit, batch, handlers } = run.lane;
  if (batch.ports.settings.poisonMessages === 'disable-queue') await unit.reload([keys.switch(MASTER_COPY)]);

  const hasBeforeMove = handlers.beforeMove !== undefined;
  const progress = await run.conclude((current, context) =>
    failure.uncounted && mayDefer(current.message, context.now)
      ? defer(current, failure, context)
      : abort(current, failure, { queueSwitch: unit.queueSwitch(), hasBeforeMove }, context),
  );
  if (!unit.queueSwitch().on) batch.noteTurnedOff();
  if (progress === 'done') batch.circuits.noteFailure(run, failure);
  return progress;
}
