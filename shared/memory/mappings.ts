import type { Rung, Settings } from '../core/model/settings.ts';
import type { Clock, Mappings } from '../ports.ts';

/** One mapping for each queue that the player listens to. Its id is the rung as text: `input`, `0`, `1`… */
export class MemoryMappings implements Mappings {
  /** How long a change takes. Until then the mapping carries on as before, and takes no other change. */
  changeMs = 0;

  readonly #clock: Clock;
  readonly #mappings = new Map<string, { was: boolean; on: boolean; from: number }>();

  constructor({ ladder }: Settings, clock: Clock) {
    this.#clock = clock;
    for (const rung of ['input', ...ladder.retryQueues.map(({ queue }) => queue)]) {
      this.#mappings.set(String(rung), { was: true, on: true, from: -Infinity });
    }
  }

  /** Whether Lambda would be polling this queue now. */
  polls(rung: Rung): boolean {
    const mapping = this.#mappings.get(String(rung));
    if (!mapping) return false;
    return this.#clock.now() < mapping.from ? mapping.was : mapping.on;
  }

  /** Whether every mapping has finished becoming enabled, or disabled. */
  allAre(enabled: boolean): boolean {
    return this.#mappings.values().every(({ on, from }) => on === enabled && from <= this.#clock.now());
  }

  async list(): ReturnType<Mappings['list']> {
    return [...this.#mappings].map(([id, { on, from }]) => {
      if (this.#clock.now() < from) return { id, state: 'changing' };
      return { id, state: on ? 'on' : 'off' };
    });
  }

  async setEnabled(id: string, on: boolean): Promise<boolean> {
    const mapping = this.#mappings.get(id);
    if (!mapping) throw new Error(`There is no event source mapping ${id}.`);
    if (this.#clock.now() < mapping.from) return false;
    this.#mappings.set(id, { was: mapping.on, on, from: this.#clock.now() + this.changeMs });
    return true;
  }
}
