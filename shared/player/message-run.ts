import { admit } from '../core/lifecycle/admission.ts';
import { claim, unclaim } from '../core/lifecycle/claims.ts';
import { isOutcomeStillValid } from '../core/lifecycle/commit.ts';
import { markUncertain, stepOf, withStep } from '../core/lifecycle/steps.ts';
import type { Trigger } from '../core/lifecycle/triage.ts';
import type { Decision, MessageState, RecordChange, RuleContext } from '../core/model/decision.ts';
import { save } from '../core/model/decision.ts';
import type { MessageRecord, OnceStep } from '../core/model/items.ts';
import type { EarlierFailure } from '../core/retry/abort.ts';
import { countEarlier } from '../core/retry/abort.ts';
import { keys } from '../core/table/keys.ts';
import type { HandlerRun } from '../engine/committer.ts';
import { backoff } from '../engine/retries.ts';
import type { ChangeOutcome, StateRule, UnitOfWork } from '../engine/unit-of-work.ts';
import type { Delivery } from '../ports.ts';
import type { Batch } from './batch.ts';
import type { Handlers } from './handlers.ts';
import type { Progress } from './progress.ts';
import { NO_TIME } from './progress.ts';
import type { Race } from './races.ts';
import type { Ran } from './ran.ts';

/** What the messages of one lane share. */
export interface LaneContext {
  readonly batch: Batch;
  readonly unit: UnitOfWork;
  readonly handlers: Handlers;
  readonly deliveries: readonly Delivery[];
  /** Its messages' commits may wait for each other, to share a transaction. */
  readonly groupsCommits?: boolean | undefined;
  /** Takes over its one job, if that loses a race, to run it in a lane with the batch's other losers. */
  readonly regroup?: (() => void) | undefined;
}

export type RecordRule = (current: RecordChange, context: RuleContext) => Decision;

/** One player's work on one message. It stores an outcome only while the state that the work began in still holds. */
export class MessageRun {
  readonly lane: LaneContext;
  trigger: Trigger;
  /** The items as they were when triage last chose what to do. */
  startedIn: MessageState;
  /** The last race that its handler has lost. From then on it takes turns with the batch's other losers. */
  race: Race | undefined;
  /** The races that it has lost to other processes in this invocation. */
  reruns = 0;
  /** Attempts that have failed in this invocation. They count once the outcome of the last is stored. */
  earlierFailures: readonly (EarlierFailure & { readonly ran: Ran })[] = [];
  /** It runs to test an open circuit, so a failure is not stored. */
  isProbe = false;
  /** The claims that this player has asked for. It may not know whether it got them. */
  readonly #claims = new Set<string>();
  /** Steps that have run, and whose results may not have been stored. */
  readonly #unstoredSteps: string[] = [];
  #alone = false;
  #releasePermit: (() => void) | undefined;

  constructor(lane: LaneContext, trigger: Trigger) {
    this.lane = lane;
    this.trigger = trigger;
    this.startedIn = lane.unit.state(trigger);
  }

  /** Takes the items as they are now for triage's next choice. */
  begin(): void {
    const state = this.lane.unit.state(this.trigger);
    if (this.earlierFailures.length > 0 && !isOutcomeStillValid(this.startedIn, state)) this.earlierFailures = [];
    this.startedIn = state;
  }

  /** The message's record as it is now, if it has one. */
  get record(): MessageRecord | undefined {
    const message = this.lane.unit.message(this.trigger.id);
    return message?.type === 'record' ? message : undefined;
  }

  get holdsClaim(): boolean {
    return this.#claims.has(this.record?.claim?.token ?? '');
  }

  /** Stores a change that needs no user code. If the items have changed since they were read, triage chooses again. */
  apply(rule: RecordRule): Promise<Progress> {
    return this.store(this.onRecord(rule));
  }

  async store(rule: StateRule): Promise<Progress> {
    if (!this.lane.batch.hasTimeFor(0)) return NO_TIME;
    const { status } = await this.lane.unit.changeOnce(this.trigger, rule);
    if (status === 'committed') this.#noteStored();
    return status === 'committed' ? 'done' : 'again';
  }

  /**
   * Stores the outcome of user code. A harmless conflict, as when a later message was parked, only repeats the commit.
   */
  async conclude(rule: RecordRule): Promise<Progress> {
    const { status } = await this.change(this.onRecord(rule));
    return status === 'committed' ? 'done' : 'again';
  }

  async change(rule: StateRule, handlerRun?: HandlerRun): Promise<Exclude<ChangeOutcome, { status: 'conflict' }>> {
    const ifStillValid: StateRule = (state, context) =>
      isOutcomeStillValid(this.startedIn, state) ? rule(state, context) : undefined;
    const outcome = await this.lane.unit.change(this.trigger, ifStillValid, handlerRun);
    if (outcome.status === 'committed') this.#noteStored();
    return outcome;
  }

  /** Stores that a step of `tx.once` begins, under a claim. Resolves to false if the message is no longer ours. */
  async startStep(name: string): Promise<boolean> {
    const progress = await this.conclude((current, context) => {
      if (!current.message.claim) this.#claims.add(context.token);
      const claimed = current.message.claim
        ? current
        : claim(current, false, this.lane.batch.invocation.deadline, context);
      return { ...claimed, message: withStep(claimed.message, { name, done: false }) };
    });
    if (progress !== 'done') return false;
    this.startedIn = { ...this.startedIn, message: this.record };
    return true;
  }

  /** A step that has run is a fact, so it is stored whoever has the message by now. */
  async finishStep(step: OnceStep): Promise<void> {
    try {
      await this.lane.unit.update(keys.message(this.trigger.id), (record) =>
        record?.type === 'record' && stepOf(record, step.name)?.done === false
          ? save(withStep(record, step))
          : undefined,
      );
    } catch (error) {
      this.#unstoredSteps.push(step.name);
      throw error;
    }
  }

  #noteStored(): void {
    if (this.earlierFailures.length === 0) return;
    const { unit, batch } = this.lane;
    for (const { ran } of this.earlierFailures) unit.pending.whenStored(() => batch.outcomes.report('aborted', ran));
    this.earlierFailures = [];
  }

  get isAlone(): boolean {
    return this.#alone;
  }

  /** Waits until no other lane is active, and until a crash would delay no other message. */
  async becomeAlone(): Promise<void> {
    const { batch, deliveries } = this.lane;
    this.releasePermit();
    await batch.runner.alone();
    await batch.deliveries.protectAllBut(deliveries);
    this.#alone = true;
  }

  /** Waits for the right to run user code. A claim is taken only then, so that waiting costs no write. */
  async takePermit(): Promise<void> {
    this.#releasePermit ??= await this.lane.batch.runner.permit();
  }

  releasePermit(): void {
    this.#releasePermit?.();
    this.#releasePermit = undefined;
  }

  /** Says why user code must not start now, if it must not. Call it just before. */
  async whyNotStart(timeoutMs: number): Promise<Progress | undefined> {
    const { unit, batch } = this.lane;
    if (!unit.isFresh(this.trigger)) {
      await unit.reload(unit.keysOf(this.trigger));
      if (!isOutcomeStillValid(this.startedIn, unit.state(this.trigger))) return 'again';
    }
    return batch.hasTimeFor(timeoutMs) ? undefined : NO_TIME;
  }

  async claim(alone: boolean): Promise<Progress> {
    const { batch } = this.lane;
    const { handlerTimeoutMs, exceptionClass } = batch.ports.settings;
    const needsMs =
      this.record?.pendingHook?.type === 'compensate' ? (exceptionClass?.timeoutMs ?? 0) : handlerTimeoutMs;
    if (!batch.hasTimeFor(needsMs)) return NO_TIME;
    const progress = await this.apply((current, context) => {
      this.#claims.add(context.token);
      // A timed-out handler that is still running could cause a crash too, so this claim must not say `alone`.
      return claim(current, alone && !batch.runner.hasTimedOutHandlers, batch.invocation.deadline, context);
    });
    return progress === NO_TIME ? progress : 'again';
  }

  /**
   * Removes an unused claim, since an expired one is taken for a crash. If it was taken alone, that would count as a
   * failed attempt, so this keeps trying for as long as there is time.
   */
  async giveBackClaim(): Promise<void> {
    const { unit, batch } = this.lane;
    for (let tries = 1; this.#claims.size > 0; tries++) {
      try {
        await unit.reload(unit.keysOf(this.trigger));
        await unit.change(this.trigger, () => this.#withoutOwnClaim());
        return;
      } catch (error) {
        if (!this.#alone || !batch.hasTimeFor(0)) throw error;
        await backoff(batch.ports, tries);
      }
    }
  }

  /** A step whose result is lost will run again, so the message's outcome is then unknown. */
  #withoutOwnClaim(): RecordChange | undefined {
    const { record } = this;
    if (!record || !this.holdsClaim) return undefined;
    const isLost = this.#unstoredSteps.some((name) => !stepOf(record, name)?.done);
    return isLost ? markUncertain(unclaim(record)) : unclaim(record);
  }

  /** A message that has no record yet gets one in the same commit, which also counts its earlier failures. */
  onRecord<D extends Decision>(
    rule: (current: RecordChange, context: RuleContext) => D,
  ): (state: MessageState, context: RuleContext) => D {
    const { arrival } = this.trigger;
    return ({ message, conversation }, context) => {
      const current =
        message?.type === 'record' ? { message, conversation } : arrival && admit(arrival, conversation, context);
      if (!current) throw new TypeError('A message with no record must have just arrived.');
      return rule(countEarlier(current, this.earlierFailures, context), context);
    };
  }
}
