import { succeeds } from '../application.ts';
import { checkPromise } from './promise.ts';

/** Checks that an attempt is counted only for a message's own failure, and that attempts follow the ladder. */
export class AttemptOracle {
  #sim;
  /** By message: the runs that have not been counted, its claim, and its place on the ladder. */
  #states = new Map();

  constructor(sim) {
    this.#sim = sim;
  }

  sawRun(message, behaviour, attempt) {
    this.#stateOf(message).runs.push({ behaviour, attempt });
  }

  sawClaim(message, claim) {
    const state = this.#stateOf(message);
    const process = this.#sim.caller;
    if (claim?.token !== state.claim?.token)
      state.claim = claim && { ...claim, process, invocation: process.invocation };
  }

  sawOutcome(message, outcome) {
    if (outcome === 'committed') this.#checkIsDue(message);
    else checkPromise(4, this.#stateOf(message).ladder.over, `${message.name} was compensated with attempts to spare`);
  }

  sawHistory(message, entry) {
    const state = this.#stateOf(message);
    if (entry.type === 'aborted') this.#sawAbort(message, entry);
    if (entry.type === 'moved' && entry.by) state.ladder = this.#ladderFrom(entry.to);
    if (entry.type === 'died' && entry.kind !== 'hook-failed')
      checkPromise(4, state.ladder.over, `${message.name} died early`);
  }

  #sawAbort(message, entry) {
    const { name, outcome } = message;
    const { queue, error } = entry;
    checkPromise(2, !outcome, `${name} was counted after being ${outcome}`);
    if (error.name === 'ProcessCrashed') this.#checkCrashedAlone(message);
    else this.#checkFailedByItself(message, entry);
    this.#checkIsDue(message);

    const { ladder } = this.#stateOf(message);
    const followsLadder = !this.#sim.schedule.disableQueue;
    const expected = ladder.attempts.shift()?.queue;
    if (followsLadder) checkPromise(4, queue === expected, `${name} was attempted on ${queue}, not ${expected}`);
    ladder.over = error.name === 'NonRetryableError' || (followsLadder && ladder.attempts.length === 0);
    ladder.notBefore = this.#sim.ports.clock.now() + (followsLadder ? (ladder.attempts[0]?.delayMs ?? 0) : 0);
  }

  #checkCrashedAlone(message) {
    const { name } = message;
    const { process, invocation } = this.#stateOf(message).claim ?? {};
    const { dead, runningAtDeath = [] } = process ?? {};
    // The stated limit: a claim that an outage keeps anybody from giving back cannot be told from a crash.
    checkPromise(3, dead || invocation?.endedInOutage, `${name} was counted with a crash that did not happen`);
    const ranAlone = runningAtDeath.every((other) => other === name);
    checkPromise(3, ranAlone, `${name} was counted for a crash beside ${runningAtDeath}`);
    this.#sim.oracle.count('counted crash');
  }

  #checkFailedByItself(message, { attempt, error }) {
    const { name } = message;
    const { oracle, ports } = this.#sim;
    const openMs = ports.clock.now() - (oracle.circuit.open?.since ?? Infinity);
    checkPromise(3, openMs < 2 * ports.settings.playerTimeoutMs, `${name} was counted while its circuit was open`);

    const { runs } = this.#stateOf(message);
    const failed = runs.findIndex(
      (run) => run.attempt === attempt && !succeeds(run.behaviour) && run.behaviour !== 'defer',
    );
    checkPromise(3, failed >= 0, `${name} was counted attempt ${attempt} for ${error.name}: ${error.message}`);
    runs.splice(failed, 1);
  }

  #checkIsDue(message) {
    const { schedule, ports } = this.#sim;
    const { over, notBefore } = this.#stateOf(message).ladder;
    // The wait was counted from the decision, and its commit may have needed a few tries.
    const slackMs = 2 * schedule.faults.skewMs + 4000;
    checkPromise(4, !over, `${message.name} got an extra attempt`);
    checkPromise(4, ports.clock.now() >= notBefore - slackMs, `${message.name} was attempted early`);
  }

  #stateOf(message) {
    if (!this.#states.has(message)) this.#states.set(message, { runs: [], ladder: this.#ladderFrom('input') });
    return this.#states.get(message);
  }

  /** Every attempt that a message has left when it starts on a rung. */
  #ladderFrom(rung) {
    const { inputAttempts, attemptsPerQueue, retryQueues } = this.#sim.ports.settings.ladder;
    const all = [
      ...Array(inputAttempts).fill({ queue: 'input', delayMs: 0 }),
      ...retryQueues.flatMap((queue) => Array(attemptsPerQueue).fill(queue)),
    ];
    return { attempts: all.slice(all.findIndex(({ queue }) => queue === rung)), notBefore: 0, over: false };
  }
}
