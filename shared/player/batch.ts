import type { TriageContext } from '../core/lifecycle/triage.ts';
import type { QueueSwitch } from '../core/model/items.ts';
import type { Metrics } from '../core/model/metrics.ts';
import { addMetrics } from '../core/model/metrics.ts';
import { blankSwitch } from '../core/retry/queue-switch.ts';
import { SWITCH_COPIES } from '../core/table/keys.ts';
import { portsUntil } from '../engine/deadline.ts';
import { Engine } from '../engine/engine.ts';
import { readSwitch } from '../engine/switch.ts';
import type { Delivery, Invocation, Monitor, Ports } from '../ports.ts';
import { CircuitWatch } from './circuit/watch.ts';
import { Deliveries } from './deliveries.ts';
import { HandlerRunner } from './handler-runner.ts';
import type { Handlers } from './handlers.ts';
import { logFor, Outcomes } from './observers.ts';
import { Races } from './races.ts';

interface BatchOptions {
  readonly deliveries?: readonly Delivery[];
  readonly storeOnly?: boolean;
  readonly handlers?: Handlers;
}

/** What all the messages of one invocation share. */
export class Batch {
  readonly ports: Ports;
  readonly invocation: Invocation;
  readonly runner: HandlerRunner;
  readonly engine: Engine;
  readonly deliveries: Deliveries;
  readonly races: Races;
  readonly outcomes: Outcomes;
  readonly circuits: CircuitWatch;
  /** The supervisor is taking messages into the table, and runs no user code. */
  readonly storeOnly: boolean;
  readonly #monitor: Monitor;
  /** Metrics are added up until the batch ends. */
  #totals: Metrics | undefined = {};
  #queueSwitch: QueueSwitch;
  #turnedOffHere = false;

  constructor(
    ports: Ports,
    invocation: Invocation,
    { deliveries = [], storeOnly = false, handlers }: BatchOptions = {},
  ) {
    const { monitor } = ports;
    this.#monitor = monitor;
    this.ports = portsUntil(invocation.deadline, {
      ...ports,
      monitor: { log: logFor(ports, invocation, handlers?.logger), metrics: (values) => this.#count(values) },
    });
    this.invocation = invocation;
    this.storeOnly = storeOnly;
    this.circuits = new CircuitWatch(ports);
    this.runner = new HandlerRunner(ports, deliveries.length);
    this.engine = new Engine(this.ports, (flush) => this.runner.whenIdle(flush));
    this.outcomes = new Outcomes(this.ports, handlers?.onOutcome);
    this.races = new Races(this.engine);
    this.deliveries = new Deliveries(this.ports, deliveries);
    this.#queueSwitch = blankSwitch(1 + Math.floor(ports.chance.random() * SWITCH_COPIES));
  }

  async readSwitch(): Promise<void> {
    this.#queueSwitch = await readSwitch(this.engine, this.#queueSwitch.copy);
  }

  get queueSwitch(): QueueSwitch {
    return this.#queueSwitch;
  }

  get queueOn(): boolean {
    return this.storeOnly || (this.queueSwitch.on && !this.#turnedOffHere);
  }

  get triageContext(): TriageContext {
    const { clock, settings } = this.ports;
    return { now: clock.now(), settings, queueSwitch: this.queueSwitch, storeOnly: this.storeOnly };
  }

  noteTurnedOff(): void {
    this.#turnedOffHere = true;
  }

  /** Whether something may start that can take this long, and still be committed afterwards. */
  hasTimeFor(ms: number): boolean {
    return this.ports.clock.now() + ms + this.ports.settings.commitReserveMs <= this.invocation.deadline;
  }

  end(): void {
    if (this.#totals) this.#monitor.metrics(this.#totals);
    this.#totals = undefined;
  }

  #count(values: Metrics): void {
    if (this.#totals) addMetrics(this.#totals, values);
    else this.#monitor.metrics(values);
  }
}
