import { CRASH } from '../core/abort.ts';
import { underSqsId } from '../core/arrival.ts';
import type { Case, Decision, Moment } from '../core/decision.ts';
import { die, discardAsEnded } from '../core/endings.ts';
import { retryErrand } from '../core/errands.ts';
import { dieOfIdConflict } from '../core/identity.ts';
import type { MessageRecord } from '../core/items.ts';
import { move } from '../core/orders.ts';
import { claim, claimOf, ticketFor, unclaim } from '../core/record.ts';
import { OUT_OF_ORDER } from '../core/sequence.ts';
import { type Step, triage, type Wake } from '../core/triage.ts';
import { flush, sendTicket } from '../engine/effects.ts';
import { backoff } from '../engine/time.ts';
import { attempt } from './attempt.ts';
import { runBeforeMove, runExceptionClass } from './errand.ts';
import { caseOf, Run, type RunResult, type Scene } from './run.ts';

/** Whether the SQS message that caused a wake may be deleted, must come back, or should come back at once. */
export type Progress = 'done' | 'later' | 'no-time';

/** Takes one message one step further, and sends what that step causes. */
export async function advance(scene: Scene, wake: Wake): Promise<Progress> {
  const steps = new Steps(scene, wake);
  let progress: Progress | undefined;
  try {
    progress = await steps.take();
    return progress;
  } finally {
    if (progress !== 'done') await steps.giveBackClaim();
  }
}

class Steps {
  readonly #scene: Scene;
  #wake: Wake;
  /** The claims that this player has asked for. It may not know whether it got them. */
  readonly #claims = new Set<string>();
  #alone = false;
  #outdated = false;

  constructor(scene: Scene, wake: Wake) {
    this.#scene = scene;
    this.#wake = wake;
  }

  async take(): Promise<Progress> {
    const { view, batch } = this.#scene;
    for (;;) {
      await view.situationOf(this.#wake);
      await flush(view, view.keysOf(this.#wake), this.#wake.ticket?.turn);
      if (!batch.queueOn) return 'later';

      const step = triage(view.situation(this.#wake), this.#wake, batch.queueSwitch, batch.ports.clock.now());
      const isMine = this.#holdsClaim() && step !== 'discard';
      const result = isMine ? await this.#run() : await this.#follow(step);
      if (result === 'concluded') await flush(view);
      if (result === 'outdated') this.#outdated = true;
      else if (result !== 'again') return result === 'concluded' ? 'done' : result;
    }
  }

  async #follow(step: Step): Promise<RunResult | Progress> {
    const { arrival, ticket } = this.#wake;
    const record = this.#record();
    switch (step) {
      case 'rest':
        if (arrival) this.#scene.batch.ports.monitor.log('info', 'A duplicate is dropped', { messageId: arrival.id });
        return 'done';
      case 'come-back':
        return 'later';
      case 'play':
        return this.#run();
      case 'claim':
      case 'claim-alone':
        return this.#claim(step === 'claim-alone');
      case 'charge-crash': {
        const run = new Run(this.#scene, this.#wake);
        const errand = record?.errand;
        return errand
          ? run.conclude((current, moment) => retryErrand(current, errand, CRASH.reason, moment))
          : run.abort(CRASH);
      }
      case 'park':
        return this.#decide((current) => current);
      case 'discard':
        return this.#decide(discardAsEnded);
      case 'id-conflict':
        return this.#decide((current, moment) => dieOfIdConflict(current, arrival?.takenId ?? '', moment));
      case 'out-of-order':
        return this.#decide((current, moment) => die(current, step, { error: OUT_OF_ORDER }, moment));
      case 'replay':
        return this.#decide((current, moment) => {
          const message = { ...current.message, resentAs: arrival?.origin.sqsMessageId };
          return move({ ...current, message }, 'input', arrival?.origin.sender ?? '', moment);
        });
      case 'resend-ticket':
        if (record && ticket) await sendTicket(this.#scene.batch.engine, ticketFor(record, ticket.turn));
        return 'done';
      case 'set-apart': {
        const takenId = this.#scene.view.message(arrival?.id)?.id;
        const apart = arrival && { ...underSqsId(arrival), takenId };
        if (apart) this.#wake = { ...this.#wake, id: apart.id, arrival: apart };
        return 'again';
      }
    }
  }

  /** Commits what triage has just chosen. After a conflict, triage must choose again. */
  async #decide(rule: (current: Case, moment: Moment) => Decision): Promise<RunResult> {
    const { view, batch } = this.#scene;
    if (!batch.hasTimeFor(0)) return 'no-time';
    const { status } = await view.changeOnce(this.#wake, (situation, moment) =>
      rule(caseOf(situation, this.#wake.arrival, moment), moment),
    );
    return status === 'committed' ? 'concluded' : 'again';
  }

  async #claim(alone: boolean): Promise<RunResult> {
    const { stage, invocation, ports } = this.#scene.batch;
    if (alone && !this.#alone) {
      await stage.alone();
      this.#alone = true;
      return 'again';
    }
    const { handlerTimeoutMs, exceptionClass } = ports.settings;
    const needsMs = this.#record()?.errand?.type === 'compensate' ? (exceptionClass?.timeoutMs ?? 0) : handlerTimeoutMs;
    if (!this.#scene.batch.hasTimeFor(needsMs)) return 'no-time';
    const result = await this.#decide((current, moment) => {
      this.#claims.add(moment.token);
      // A crash in a haunted process charges nobody, and leaves a clean process for the next try.
      return claim(current, alone && !stage.haunted, invocation.deadline, moment);
    });
    return result === 'no-time' ? result : 'again';
  }

  #run(): Promise<RunResult> {
    const run = new Run(this.#scene, this.#wake);
    const record = this.#record();
    if (!record?.errand) return this.#outdated ? this.#scene.batch.stage.inTurn(attempt, run) : attempt(run);
    const { errand } = record;
    return errand.type === 'beforeMove' ? runBeforeMove(run, record, errand) : runExceptionClass(run, record, errand);
  }

  /** A claim that is left to run out looks like a crash. One taken alone would be charged, so it is worth every try. */
  async giveBackClaim(): Promise<void> {
    const { view, batch } = this.#scene;
    const { clock, settings } = batch.ports;
    for (let tries = 1; this.#claims.size > 0; tries++) {
      try {
        await view.reload(view.keysOf(this.#wake));
        await view.change(this.#wake, ({ message }) =>
          message?.type === 'record' && this.#holdsClaim() ? unclaim(message) : undefined,
        );
        return;
      } catch (error) {
        const timeLeft = clock.now() + settings.commitReserveMs < batch.invocation.deadline;
        if (!this.#alone || !timeLeft) throw error;
        await backoff(batch.ports, tries);
      }
    }
  }

  #record(): MessageRecord | undefined {
    const message = this.#scene.view.message(this.#wake.id);
    return message?.type === 'record' ? message : undefined;
  }

  #holdsClaim(): boolean {
    return this.#claims.has(claimOf(this.#record())?.token ?? '');
  }
}
