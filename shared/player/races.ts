import pLimit, { type LimitFunction } from 'p-limit';
import { SECOND } from '../core/model/settings.ts';
import type { Read } from '../core/table/reads.ts';
import { isUnchanged } from '../core/table/reads.ts';
import type { Engine } from '../engine/engine.ts';
import { sleep } from '../engine/retries.ts';
import type { Progress } from './progress.ts';

/** How long a batch waits for an item to be left alone, before it tries all the same. */
const LONGEST_WAIT_MS = 8 * SECOND;

/** What a handler has lost a race over. */
export interface Race {
  readonly reads: readonly Read[];
  /** From the handler's start to the answer to its commit. */
  readonly durationMs: number;
}

/**
 * Reruns the handlers of a batch that have lost a race for an item. Side by side, all but one would lose again, so they
 * go one at a time. While another process is winning, they wait: watching the item costs less than running.
 */
export class Races {
  readonly #engine: Engine;
  /** Made on first use, since most batches have no race. */
  #oneAtATime: LimitFunction | undefined;
  /** Races that this batch has lost to other processes since it last won one. */
  #losses = 0;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  noteLostToOthers(): void {
    this.#losses++;
  }

  rerun(race: Race, attempt: () => Promise<Progress>): Promise<Progress> {
    this.#oneAtATime ??= pLimit(1);
    return this.#oneAtATime(async () => {
      if (this.#losses > 0) await this.#waitUntilQuiet(race);
      const losses = this.#losses;
      const progress = await attempt();
      if (this.#losses === losses) this.#losses = 0;
      return progress;
    });
  }

  async #waitUntilQuiet({ reads, durationMs }: Race): Promise<void> {
    const { clock, chance } = this.#engine.ports;
    const giveUpAt = clock.now() + LONGEST_WAIT_MS;
    const readAll = () => Promise.all(reads.map((read) => this.#engine.getItem(read)));
    // Another process that runs the same code writes at least once in this time.
    const quietMs = Math.min(durationMs, SECOND);

    for (let checks = 0; clock.now() < giveUpAt; checks++) {
      await sleep(clock, chance.random() * Math.min(quietMs * 2 ** (this.#losses + checks), SECOND));
      if (reads.length === 0) return;
      const before = await readAll();
      await sleep(clock, quietMs);
      const after = await readAll();
      if (reads.every((read, index) => isUnchanged({ ...read, item: before[index] }, after[index]))) return;
    }
  }
}
