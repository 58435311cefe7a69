import { InvalidInputError } from '../core/model/errors.ts';
import { DAY } from '../core/model/settings.ts';
import { VirtualClock } from '../memory/clock.ts';
import { MemoryTables } from '../memory/tables/tables.ts';
import type { Lambdas } from './lambdas.ts';

const LONGEST_SETTLE_MS = 365 * DAY;

/** A virtual clock, the user's tables, and the applications that share them. */
export class World {
  readonly clock = new VirtualClock();
  readonly tables = new MemoryTables();
  readonly applications: Lambdas[] = [];
  readonly #running = new Set<Promise<unknown>>();
  #failure: { error: unknown } | undefined;
  #mergedInto: World | undefined;

  /** The world that this one's applications are now part of. */
  get current(): World {
    return this.#mergedInto?.current ?? this;
  }

  /** Takes in the applications and tables of another world. */
  merge(other: World): void {
    if (other === this) return;
    if (other.clock.now() !== this.clock.now() || other.clock.nextTimerAt !== undefined) {
      throw new InvalidInputError('These applications have separate clocks, so connect them before time moves.');
    }
    this.tables.copyFrom(other.tables);
    this.applications.push(...other.applications);
    other.#mergedInto = this;
  }

  /** A proxy for the clock or the tables of the current world, also after a merge. */
  shared<Name extends 'clock' | 'tables'>(name: Name): World[Name] {
    return new Proxy(this[name], {
      get: (_, property) => {
        const target = this.current[name];
        const member: unknown = Reflect.get(target, property);
        return typeof member === 'function' ? member.bind(target) : member;
      },
    });
  }

  async settle(): Promise<void> {
    if (await this.#runUntil(this.clock.now() + LONGEST_SETTLE_MS, false)) return;
    throw new Error('The application is still busy after a virtual year.');
  }

  async advance(ms: number): Promise<void> {
    const end = this.clock.now() + ms;
    await this.#runUntil(end, true);
    await this.clock.advance(end - this.clock.now());
  }

  /** Resolves to true when nothing at all is left to do. */
  async #runUntil(end: number, expiries: boolean): Promise<boolean> {
    const { clock } = this;
    for (;;) {
      for (const invocation of this.applications.flatMap((application) => application.start())) this.#track(invocation);
      await clock.advance(0);
      if (this.#failure) throw this.#failure.error;

      const workAt = Math.min(...this.applications.map((application) => application.nextWorkAt(expiries)));
      const nextAt = Math.min(workAt, clock.nextTimerAt ?? Infinity);
      if (nextAt > end) return nextAt === Infinity;
      if (nextAt > clock.now()) await this.#moveTowards(nextAt);
    }
  }

  /** A handler's real I/O may end at any moment, so while one runs, time moves a timer at a time. */
  async #moveTowards(time: number): Promise<void> {
    const { clock } = this;
    if (this.#running.size === 0) return clock.advance(time - clock.now());
    const cancel = clock.after(time - clock.now(), () => {});
    await clock.step();
    cancel();
  }

  #track(invocation: Promise<unknown>): void {
    this.#running.add(invocation);
    invocation
      .catch((error: unknown) => {
        this.#failure = { error };
      })
      .finally(() => this.#running.delete(invocation));
  }
}
