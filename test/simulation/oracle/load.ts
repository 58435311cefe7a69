import { checkPromise } from './promise.ts';

const SECOND = 1000;

/** In a schedule that has no fault, checks promise 8, and the part of promise 5 that faults excuse. */
export class LoadOracle {
  #sim;
  /** By group, the message whose handler is running. */
  #running = new Map();
  /** By message. */
  #facts = new Map();
  #overlap;
  #staleStart;

  constructor(sim) {
    this.#sim = sim;
  }

  /** Returns a function to call when the handler ends. An exception class's run has no attempt. */
  sawRun(message, body, attempt) {
    const { name, group } = message;
    const facts = this.#factsOf(message);
    if (attempt !== undefined) facts.runs++;
    const changedAt = Math.min(facts.discardedAt, body === message.payload.body ? facts.editedAt : Infinity);
    const lateMs = this.#sim.ports.clock.now() - changedAt;
    if (lateMs > SECOND) this.#staleStart ??= `${name} started ${lateMs} ms after its discard or edit`;

    if (!group) return () => {};
    const other = this.#running.get(group);
    // A command takes a message away from its handler, which cannot be stopped.
    if (other && this.#factsOf(other).commands === 0) this.#overlap ??= `${name} ran beside ${other.name}`;
    this.#running.set(group, message);
    return () => this.#running.get(group) === message && this.#running.delete(group);
  }

  sawHistory(message, { type, by }) {
    const facts = this.#factsOf(message);
    if (type === 'aborted' || type === 'deferred') facts.aborts++;
    if (by !== undefined) facts.commands++;
    if (type === 'edited') facts.editedAt = Math.min(facts.editedAt, this.#sim.ports.clock.now());
    if (type === 'discarded') facts.discardedAt = this.#sim.ports.clock.now();
    if (type === 'moved') facts.discardedAt = Infinity;
  }

  check() {
    const { schedule, specs, oracle } = this.#sim;
    const { messages, groupCommit } = schedule;
    checkPromise(8, !this.#staleStart, this.#staleStart);
    // A handler that hangs runs on beside whatever comes after its timeout.
    const hangs = messages.some(({ script, compensation }) => [...script, compensation].includes('hang'));
    checkPromise(5, hangs || !this.#overlap, this.#overlap);
    for (const [{ id, name, outcome }, { runs, aborts, commands }] of this.#facts) {
      // A command, or a producer's second copy, may come while the handler runs, and waste up to three attempts.
      const copies = Number(specs.get(name).sentAgainAfter !== undefined);
      // Each write by another message may cost a reader one run.
      const races = specs.get(name).reads ? messages.filter(({ writes }) => writes).length : 0;
      // So may each group that is undone, and a message that fails or meets a command undoes one.
      const undone = groupCommit ? messages.length : 0;
      // A failed condition is tried again, uncounted, if a batch-mate or its timer may have written the item.
      const conditions = specs.get(name).script.includes('failCondition') ? 2 * messages.length : 0;
      const allowed =
        conditions +
        undone +
        races +
        aborts +
        Number(outcome === 'committed') +
        3 * (commands + copies) +
        oracle.circuit.timesProbed(id);
      checkPromise(8, runs <= allowed, `${name} ran ${runs} times for ${aborts} counted attempts`);
    }
  }

  #factsOf(message) {
    if (!this.#facts.has(message)) {
      this.#facts.set(message, { runs: 0, aborts: 0, commands: 0, editedAt: Infinity, discardedAt: Infinity });
    }
    return this.#facts.get(message);
  }
}
