import type { QueueSwitch } from '../core/items.ts';
import { keys, SWITCH_COPIES } from '../core/layout.ts';
import { Engine } from '../engine/engine.ts';
import { View } from '../engine/view.ts';
import type { Invocation, MetricName, Ports } from '../ports.ts';
import { Stage } from './stage.ts';

/** What all the messages of one invocation share. */
export class Batch {
  readonly ports: Ports;
  readonly invocation: Invocation;
  readonly stage: Stage;
  readonly engine: Engine;
  readonly metrics: Partial<Record<MetricName, number>> = {};
  readonly #switchView: View;
  readonly #switchCopy: number;
  #turnedOffHere = false;

  constructor(ports: Ports, invocation: Invocation) {
    this.ports = ports;
    this.invocation = invocation;
    this.stage = new Stage(ports);
    this.engine = new Engine(ports, {
      when: (flush) => this.stage.afterLull(flush),
      hasTime: () => this.hasTimeFor(0),
    });
    this.#switchView = new View(this.engine);
    this.#switchCopy = 1 + Math.floor(ports.chance.random() * SWITCH_COPIES);
  }

  readSwitch(): Promise<void> {
    return this.#switchView.reload([keys.switch(this.#switchCopy)]);
  }

  get queueSwitch(): QueueSwitch {
    return this.#switchView.queueSwitch(this.#switchCopy);
  }

  get queueOn(): boolean {
    return this.queueSwitch.on && !this.#turnedOffHere;
  }

  noteTurnedOff(): void {
    this.#turnedOffHere = true;
  }

  /** Whether something may start that can take this long, and still be committed afterwards. */
  hasTimeFor(ms: number): boolean {
    return this.ports.clock.now() + ms + this.ports.settings.commitReserveMs <= this.invocation.deadline;
  }

  count(metric: MetricName): void {
    this.metrics[metric] = (this.metrics[metric] ?? 0) + 1;
  }
}
