import { checkPromise } from './promise.ts';

/** Checks that the circuit is announced each time that it opens, and that it does not stay open by itself. */
export class CircuitOracle {
  /** While it is open: who opened it, and since when it has been open. */
  open;
  #sim;
  #openings = 0;
  #isResuming = false;
  /** The id that was probed at each time. */
  #probes = new Map();

  constructor(sim) {
    this.#sim = sim;
  }

  sawItem({ open, resuming }) {
    const { oracle, ports } = this.#sim;
    if (Boolean(open) !== Boolean(this.open)) oracle.count(open ? 'circuit opened' : 'circuit closed');
    if (open && open.at !== this.open?.at) this.#openings++;
    this.open = open && { ...open, since: this.open?.since ?? ports.clock.now() };
    this.#isResuming = Boolean(resuming);
    if (open?.lastProbe) this.#probes.set(open.lastProbe.at, open.lastProbe.id);
  }

  timesProbed(id) {
    return [...this.#probes.values()].filter((probed) => probed === id).length;
  }

  checkWhenIdle() {
    const { oracle, ports } = this.#sim;
    const hasWorkLeft = this.open?.by === 'sqs-antidote' || this.#isResuming;
    checkPromise(8, !(oracle.queueOn && hasWorkLeft), 'a circuit has stopped probing or resuming');
    const events = ports.bus.events.filter((event) => event['detail-type'] === 'Circuit Opened');
    const announced = new Set(events.map(({ detail }) => detail.eventId)).size;
    const opened = this.#openings;
    checkPromise(6, announced === opened, `a circuit opened ${opened} times, and ${announced} were announced`);
  }
}
