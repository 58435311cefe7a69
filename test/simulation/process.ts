import { addressOf, keyOf } from '../../shared/core/table/keys.ts';
import { sleep } from '../../shared/engine/retries.ts';
import { never, Process } from '../../shared/testing/process.ts';
import { arrivalOf } from './destinations.ts';

/** One process, which has an unreliable network and a clock of its own, and can die at any call. */
export class SimulatedProcess extends Process {
  /** The names of the messages whose code is running. */
  running = new Set();
  /** Of its latest invocation: when that must wind down, and whether the table was still failing then. */
  invocation;
  /** When its latest invocation began, by the true clock. */
  invokedAt;
  #sim;

  constructor(sim) {
    const { ports, schedule } = sim;
    const monitor = {
      log: (_level, _text, { error }) => sim.oracle.sawError(error),
      metrics: (values) => sim.oracle.sawMetrics(values),
    };
    super(
      { ...ports, monitor },
      (call) => this.#call(call),
      Math.round((2 * sim.random() - 1) * schedule.faults.skewMs),
    );
    this.#sim = sim;
    this.onDeath(() => {
      this.runningAtDeath = [...this.running];
      sim.oracle.sawProcessDie();
    });
  }

  run(timeoutMs, work) {
    this.invokedAt = this.#sim.ports.clock.now();
    this.invocation = { windsDownAt: this.invokedAt + timeoutMs - this.#sim.ports.settings.commitReserveMs };
    return super.run(timeoutMs, work);
  }

  crash() {
    this.die();
    return never();
  }

  async #call(call) {
    const sim = this.#sim;
    const { port, method } = call;
    const { invocation } = this;
    if (sim.injects('crash')) return this.crash();

    // A request that has left arrives even if its sender has died since.
    const fails = sim.isPortDown(port) || sim.injects('failed');
    const answer = await sim.network({ ...call, perform: async () => (fails ? undefined : this.#perform(call)) });
    const lost = fails || sim.injects('lostAnswer');
    if (port === 'store') invocation.endedInOutage = lost && sim.ports.clock.now() >= invocation.windsDownAt;
    if (!this.dead && sim.injects('crash')) return this.crash();
    if (lost) throw new Error(`${port}.${method} failed`);
    return answer;
  }

  async #perform({ port, method, args, perform }) {
    const sim = this.#sim;
    sim.caller = this;
    if (method === 'commit' && args[0].length > 1 && sim.injects('failed')) {
      const busy = Math.floor(sim.random() * args[0].length);
      const reason = { type: 'busy', reason: { name: 'TransactionConflict', message: 'busy' } };
      return { status: 'cancelled', reasons: args[0].map((_, index) => (index === busy ? reason : undefined)) };
    }
    if (port === 'store' && (method === 'get' || method === 'backlog') && sim.injects('partialRead'))
      return this.#readDuringCommits(perform);
    if (method !== 'send' && method !== 'publish') return perform();

    // Entries fail one by one, under HTTP 200.
    return Promise.all(args.at(-1).map((entry) => this.#sendOne(port, method, args.slice(0, -1), entry)));
  }

  /** `target` is the call's arguments before its entries. */
  async #sendOne(port, method, target, entry) {
    const sim = this.#sim;
    if (sim.injects('failed')) return { status: 'failed', reason: { name: 'InternalError', message: 'try again' } };
    const [result] = await sim.ports[port][method](...target, [entry]);
    // The application's own queues and bus have no address here.
    const to = port === 'publisher' ? target[1] : target[0]?.url;
    if (to) sim.oracle.reportLater(() => sim.oracle.sends.sawAnswer(this, { ...arrivalOf(entry), to }, result));
    return result;
  }

  /** DynamoDB reads each item at a moment of its own, so a commit during the call shows in only some of them. */
  async #readDuringCommits(read) {
    const { random, ports } = this.#sim;
    const snapshot = async () => new Map((await read()).map((item) => [addressOf(keyOf(item)), item]));
    const before = await snapshot();
    await sleep(ports.clock, Math.floor(random() * 100));
    const after = await snapshot();
    const addresses = [...new Set([...before.keys(), ...after.keys()])].sort();
    return addresses.flatMap((address) => (random() < 0.5 ? before : after).get(address) ?? []);
  }
}
