import { checkPromise } from './promise.ts';

/** Checks that a timer is never early, and commits once unless it was cancelled or its conversation ended. */
export class TimerOracle {
  /** In the order that they were set. */
  all = [];
  #sim;

  constructor(sim) {
    this.#sim = sim;
  }

  sawSet(timer) {
    this.all.push(timer);
  }

  sawEntry({ timer, cancelled }, group) {
    if (timer) this.sawSet({ ...timer, group });
    const target = this.#find(cancelled);
    if (!target || target.committed) return;
    target.cancelled = true;
    this.#sim.oracle.count(target.running ? 'running timer cancelled' : 'timer cancelled');
  }

  /** Returns a function to call when the handler ends. */
  sawRun(id) {
    const { oracle, schedule, ports } = this.#sim;
    const timer = this.#find(id) ?? {};
    const earlyMs = timer.dueAt - ports.clock.now();
    oracle.reportLater(() => {
      checkPromise(2, timer.id, `the timer ${id} ran, and no commit had set it`);
      checkPromise(4, earlyMs <= 2 * schedule.faults.skewMs, `the timer ${timer.name} ran ${earlyMs} ms early`);
    });
    timer.running = true;
    return () => Object.assign(timer, { running: false });
  }

  sawCommit({ timerId }) {
    const { oracle } = this.#sim;
    const timer = this.#find(timerId);
    const { name, committed, cancelled, group } = timer;
    checkPromise(2, !committed, `the timer ${name} committed twice`);
    checkPromise(2, !cancelled, `the timer ${name} committed after it was cancelled`);
    checkPromise(5, !oracle.conversations.isEnded(group), `the timer ${name} committed in an ended conversation`);
    timer.committed = true;
    oracle.count('timer committed');
  }

  checkAllEnded() {
    const { conversations } = this.#sim.oracle;
    for (const { name, group, committed, cancelled } of this.all)
      checkPromise(1, committed || cancelled || conversations.hasEverEnded(group), `the timer ${name} never committed`);
  }

  #find(id) {
    return this.all.find((timer) => timer.id === id);
  }
}
