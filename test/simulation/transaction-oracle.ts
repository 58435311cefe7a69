import assert from 'node:assert/strict';
import { CELLS } from './cells.ts';
import { promise } from './promise.ts';

/** Judges what handlers do with `tx.get`, `tx.once` and timers. The `Oracle` tells it of each commit, in order. */
export class TransactionOracle {
  /** In the order that they were set. */
  timers = [];
  #sim;
  #count;
  /** What the cells would hold if the commits had run one after another. */
  #cells = {};
  /** By message and step, the result that was stored first. */
  #results = new Map();
  /** By message and step, each run's process, and whether it has returned. */
  #stepRuns = new Map();

  constructor(sim, count) {
    this.#sim = sim;
    this.#count = count;
  }

  sawEntry({ name, read = {}, wrote, timer, cancelled }, group) {
    this.#checkIsCurrent(name, read);
    if (Object.keys(read).length > 0) this.#count('read');
    if (wrote) this.#cells[wrote.cell] = wrote.how === 'delete' ? undefined : name;
    if (timer) this.sawTimer({ ...timer, group });
    const target = this.timers.find(({ id }) => id === cancelled);
    if (!target || target.committed) return;
    target.cancelled = true;
    this.#count(target.running ? 'running timer cancelled' : 'timer cancelled');
  }

  /** A rejection's text is what its handler had read. */
  sawRejection(name, { message }) {
    this.#checkIsCurrent(name, JSON.parse(message));
  }

  #checkIsCurrent(name, read) {
    for (const [cell, writer] of Object.entries(read)) {
      const current = this.#cells[cell] ?? null;
      promise(2, writer === current, `${name} read ${writer} in ${cell}, and ended when it held ${current}`);
    }
  }

  sawSteps(name, steps = []) {
    for (const step of steps) {
      const key = `${name} ${step.name}`;
      if (step.done && !this.#results.has(key)) this.#results.set(key, JSON.parse(step.result));
    }
  }

  /** Calls `tx.once` for a handler, and watches whether the work runs and what the handler gets. */
  async step(process, tx, name, step, work) {
    const { oracle } = this.#sim;
    const key = `${name} ${step}`;
    const stored = this.#results.get(key);
    const runs = this.#stepRuns.get(key) ?? [];
    this.#stepRuns.set(key, runs);

    const result = await tx.once(step, async () => {
      oracle.judge(() => {
        promise(2, stored === undefined, `the step ${key} ran again after it was completed`);
        // A command or a timeout takes a message away from its handler, which cannot be stopped.
        const isBeside = runs.some((run) => !run.returned && !run.process.dead && !run.tx.signal.aborted);
        promise(2, !isBeside || oracle.wasCommanded(name), `the step ${key} ran twice side by side`);
      });
      const run = { process, tx, returned: false };
      const number = runs.push(run);
      await work();
      run.returned = true;
      return number;
    });
    if (stored === undefined) return;
    this.#count('step skipped');
    oracle.judge(() => promise(2, result === stored, `the step ${key} gave ${result}, and had stored ${stored}`));
  }

  sawTimer(timer) {
    this.timers.push(timer);
  }

  /** Returns a function to call when the handler ends. */
  sawRing(id) {
    const { oracle, schedule, world } = this.#sim;
    const timer = this.timers.find((timer) => timer.id === id) ?? {};
    const earlyMs = timer.dueAt - world.clock.now();
    oracle.judge(() => {
      promise(2, timer.id, `the timer ${id} ran, and no commit had set it`);
      promise(4, earlyMs <= 2 * schedule.faults.skewMs, `the timer ${timer.name} ran ${earlyMs} ms early`);
    });
    timer.running = true;
    return () => Object.assign(timer, { running: false });
  }

  sawRingCommit(id) {
    const timer = this.timers.find((timer) => timer.id === id);
    promise(2, !timer.committed, `the timer ${timer.name} committed twice`);
    promise(2, !timer.cancelled, `the timer ${timer.name} committed after it was cancelled`);
    promise(5, !this.#sim.oracle.isEnded(timer.group), `the timer ${timer.name} committed in an ended conversation`);
    timer.committed = true;
    this.#count('timer committed');
  }

  checkAllEnded() {
    const { oracle, world } = this.#sim;
    for (const { name, group, committed, cancelled } of this.timers)
      promise(1, committed || cancelled || oracle.hasEverEnded(group), `the timer ${name} never committed`);
    const { tables } = world.store;
    for (const [id, writer] of Object.entries(this.#cells))
      assert.equal(tables.get(CELLS, { id })?.writer, writer, `The cell ${id} is not as the commits left it`);
  }
}
