import { addressOf, keyOf } from '../../shared/core/table/keys.ts';
import { sleep } from '../../shared/engine/retries.ts';
import { never, Process } from '../../shared/testing/process.ts';

/** One process, which sees the world through an unreliable network and a clock of its own, and can die at any await. */
export class SimulatedProcess extends Process {
  /** The names of the messages whose code is running. */
  running = new Set();
  /** Whether its last call to the table failed. */
  cutOff = false;
  #sim;

  constructor(sim) {
    const { world, schedule } = sim;
    const monitor = {
      log: (_level, _text, { error }) => sim.oracle.sawError(error),
      metrics: (values) => sim.oracle.sawMetrics(values),
    };
    super(
      { ...world, monitor },
      (call) => this.#call(call),
      Math.round((2 * sim.random() - 1) * schedule.faults.skewMs),
    );
    this.#sim = sim;
    this.onDeath(() => {
      this.runningAtDeath = [...this.running];
      sim.oracle.sawDeath();
    });
  }

  crash() {
    this.die();
    return never();
  }

  async #call(call) {
    const sim = this.#sim;
    const { port, method } = call;
    if (sim.rolls('crash')) return this.crash();

    // A request that has left arrives even if its sender has died since.
    const fails = sim.isDown(port) || sim.rolls('failed');
    const answer = await sim.network({ ...call, perform: async () => (fails ? undefined : this.#perform(call)) });
    const lost = fails || sim.rolls('lostAnswer');
    if (port === 'store') this.cutOff = lost;
    if (!this.dead && sim.rolls('crash')) return this.crash();
    if (lost) throw new Error(`${port}.${method} failed`);
    return answer;
  }

  async #perform({ port, method, args, perform }) {
    const sim = this.#sim;
    sim.caller = this;
    if (method === 'commit' && args[0].length > 1 && sim.rolls('failed')) {
      const busy = Math.floor(sim.random() * args[0].length);
      const reason = { type: 'busy', reason: { name: 'TransactionConflict', message: 'busy' } };
      return { status: 'cancelled', reasons: args[0].map((_, index) => (index === busy ? reason : undefined)) };
    }
    if (port === 'store' && (method === 'get' || method === 'backlog') && sim.rolls('torn'))
      return this.#readTorn(perform);
    if (method !== 'send' && method !== 'publish') return perform();

    // Entries fail one by one, under HTTP 200.
    const failed = { status: 'failed', reason: { name: 'InternalError', message: 'try again' } };
    const each = (entry) => (sim.rolls('failed') ? [failed] : sim.world[port][method](...args.slice(0, -1), [entry]));
    return (await Promise.all(args.at(-1).map(each))).flat();
  }

  /** DynamoDB reads each item at a moment of its own, so a commit during the call shows in only some of them. */
  async #readTorn(read) {
    const { random, world } = this.#sim;
    const snapshot = async () => new Map((await read()).map((item) => [addressOf(keyOf(item)), item]));
    const before = await snapshot();
    await sleep(world.clock, Math.floor(random() * 100));
    const after = await snapshot();
    const addresses = [...new Set([...before.keys(), ...after.keys()])].sort();
    return addresses.flatMap((address) => (random() < 0.5 ? before : after).get(address) ?? []);
  }
}
