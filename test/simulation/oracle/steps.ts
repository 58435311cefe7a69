import { checkPromise } from './promise.ts';

/** Checks that a step of `tx.once` never runs beside itself or after it was completed, and gives its stored result. */
export class StepOracle {
  #sim;
  /** By message and step, the result that was stored first. */
  #results = new Map();
  /** By message and step, each run's process, and whether it has returned. */
  #runs = new Map();

  constructor(sim) {
    this.#sim = sim;
  }

  sawStored(name, steps = []) {
    for (const step of steps) {
      const key = `${name} ${step.name}`;
      if (step.done && !this.#results.has(key)) this.#results.set(key, JSON.parse(step.result));
    }
  }

  /** Calls `tx.once` for a handler, and watches whether the work runs and what the handler gets. */
  async once(process, tx, name, step, work) {
    const { oracle } = this.#sim;
    const key = `${name} ${step}`;
    const stored = this.#results.get(key);
    const runs = this.#runs.get(key) ?? [];
    this.#runs.set(key, runs);

    const result = await tx.once(step, async () => {
      oracle.reportLater(() => {
        checkPromise(2, stored === undefined, `the step ${key} ran again after it was completed`);
        // A command or a timeout takes a message away from its handler, which cannot be stopped.
        const isBeside = runs.some((run) => !run.returned && !run.process.dead && !run.tx.signal.aborted);
        checkPromise(2, !isBeside || oracle.wasCommanded(name), `the step ${key} ran twice side by side`);
      });
      const run = { process, tx, returned: false };
      const number = runs.push(run);
      await work();
      run.returned = true;
      return number;
    });
    if (stored === undefined) return;
    oracle.count('step skipped');
    oracle.reportLater(() =>
      checkPromise(2, result === stored, `the step ${key} gave ${result}, and had stored ${stored}`),
    );
  }
}
