import { type Abort, abort } from '../core/abort.ts';
import type { Arrival } from '../core/arrival.ts';
import { stillStands } from '../core/commit.ts';
import type { Case, Decision, Moment, Situation } from '../core/decision.ts';
import { keys } from '../core/layout.ts';
import { MASTER_COPY } from '../core/queue-switch.ts';
import { admit } from '../core/record.ts';
import type { Wake } from '../core/triage.ts';
import type { HandlerRun } from '../engine/committer.ts';
import type { ChangeOutcome, View } from '../engine/view.ts';
import type { Batch } from './batch.ts';
import type { Handlers } from './playback.ts';

/**
 * How one go at a message went: it reached a conclusion, must be looked at again, must run again because a
 * batch-mate wrote to its item first, or cannot start in time.
 */
export type RunResult = 'concluded' | 'again' | 'outdated' | 'no-time';

export interface Scene {
  readonly batch: Batch;
  readonly view: View;
  readonly handlers: Handlers;
}

/** The message's record, which is made now if it has none. */
export function caseOf({ message, conversation }: Situation, arrival: Arrival | undefined, moment: Moment): Case {
  if (message?.type === 'record') return { message, conversation };
  if (!arrival) throw new Error('A message with no record must be in hand.');
  return admit(arrival, conversation, moment);
}

/** One go at one message. It remembers the situation that it began in, and concludes only while that stands. */
export class Run {
  readonly scene: Scene;
  readonly wake: Wake;
  readonly begunIn: Situation;

  constructor(scene: Scene, wake: Wake) {
    this.scene = scene;
    this.wake = wake;
    this.begunIn = scene.view.situation(wake);
  }

  decide(
    rule: (situation: Situation, moment: Moment) => Decision | undefined,
    run?: HandlerRun,
  ): Promise<ChangeOutcome> {
    return this.scene.view.change(
      this.wake,
      (situation, moment) => (stillStands(this.begunIn, situation) ? rule(situation, moment) : undefined),
      run,
    );
  }

  async conclude(rule: (current: Case, moment: Moment) => Decision): Promise<RunResult> {
    const { status } = await this.decide((situation, moment) =>
      rule(caseOf(situation, this.wake.arrival, moment), moment),
    );
    return status === 'committed' ? 'concluded' : 'again';
  }

  async abort(failure: Abort): Promise<RunResult> {
    const { view, batch, handlers } = this.scene;
    if (batch.ports.settings.poisonMessages === 'disable-queue') await view.reload([keys.switch(MASTER_COPY)]);
    const hasBeforeMove = handlers.beforeMove !== undefined;
    const result = await this.conclude((current, moment) =>
      abort(current, failure, { queueSwitch: view.queueSwitch(), hasBeforeMove }, moment),
    );
    if (!view.queueSwitch().on) batch.noteTurnedOff();
    return result;
  }
}
