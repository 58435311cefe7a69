import { SECOND } from '../core/model/settings.ts';
import type { Clock } from '../ports.ts';

interface Timer {
  readonly at: number;
  readonly callback: () => void;
}

// Taken now, so that a test's fake timers do not stop this clock.
const { setImmediate, setTimeout, clearTimeout } = globalThis;

/** Resolves when no promise has anything left to do. */
const promisesSettled = () => new Promise<void>((resolve) => setImmediate(resolve));

/** Time that moves only when it is told to. Timers fire by their time, and then in the order that they were set. */
export class VirtualClock implements Clock {
  #now: number;
  /** The next to fire is last. */
  readonly #timers: Timer[] = [];
  #holds = 0;
  #busyMs = 0;
  #wake: (() => void) | undefined;

  constructor(start = Date.UTC(2030, 0, 1)) {
    this.#now = start;
  }

  now(): number {
    return this.#now;
  }

  /** A handler under test may work a date out from the real time or from this clock, so the nearer of the two counts. */
  until(date: Date): number {
    const [virtual, real] = [date.getTime() - this.#now, date.getTime() - Date.now()];
    return Math.abs(virtual) <= Math.abs(real) ? virtual : real;
  }

  busyMs(): number {
    return this.#busyMs;
  }

  /** Moves on as if synchronous code had run for so long: no timer fires meanwhile. */
  block(ms: number): void {
    this.#now += ms;
    this.#busyMs += ms;
  }

  /** When the next timer fires, if there is one. */
  get nextTimerAt(): number | undefined {
    return this.#timers.at(-1)?.at;
  }

  after(ms: number, callback: () => void): () => void {
    const timer = { at: this.#now + Math.max(ms, 0), callback };
    this.#timers.splice(this.#timers.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer);
    this.#wake?.();
    return () => {
      const index = this.#timers.lastIndexOf(timer);
      if (index >= 0) this.#timers.splice(index, 1);
    };
  }

  /** Lets pending promises settle, then moves to the next timer and fires it. False when there is none. */
  async step(): Promise<boolean> {
    await this.#settle(Infinity);
    return this.#fireBy(Infinity);
  }

  /** Moves on by `ms`, firing each timer on the way at its own time and letting its work settle. */
  async advance(ms: number): Promise<void> {
    const end = this.#now + ms;
    do await this.#settle(end);
    while (this.#fireBy(end));
    this.#now = Math.max(this.#now, end);
  }

  /**
   * For work that may do real I/O, which would otherwise always lose the race with its virtual timeout. Until the
   * returned function is called, the clock runs no faster than real time. After `patienceMs` the work is taken to hang.
   */
  hold(patienceMs = 2 * SECOND): () => void {
    if (patienceMs === 0) return () => {};
    let held = true;
    const release = () => {
      if (held) this.#holds--;
      held = false;
      clearTimeout(giveUp);
      this.#wake?.();
    };
    const giveUp = setTimeout(release, patienceMs);
    this.#holds++;
    return release;
  }

  async #settle(end: number): Promise<void> {
    await promisesSettled();
    while (this.#holds > 0) {
      const gap = Math.min(this.nextTimerAt ?? Infinity, end) - this.#now;
      if (gap <= 0) return;
      const woken = await this.#wokenWithin(gap);
      await promisesSettled();
      if (!woken) return;
    }
  }

  /** Waits in real time for a hold to end or a timer to be set. */
  #wokenWithin(ms: number): Promise<boolean> {
    return new Promise((resolve) => {
      // Node fires a longer timer at once, and every hold ends long before this.
      const timeout = setTimeout(resolve, Math.min(ms, 2 ** 31 - 1), false);
      const others = this.#wake;
      this.#wake = () => {
        this.#wake = undefined;
        clearTimeout(timeout);
        others?.();
        resolve(true);
      };
    });
  }

  #fireBy(end: number): boolean {
    const timer = this.#timers.at(-1);
    if (!timer || timer.at > end) return false;
    this.#timers.pop();
    this.#now = Math.max(this.#now, timer.at);
    timer.callback();
    return true;
  }
}
