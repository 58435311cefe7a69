import { addressOf, keyOf } from '../../shared/core/table/keys.ts';
import { sleep } from '../../shared/engine/retries.ts';

const never = () => new Promise(() => {});

const CALLS = {
  store: ['get', 'commit', 'backlog', 'byStatus', 'overdue', 'scanShards', 'counts'],
  blobs: ['put', 'get', 'delete'],
  queues: ['send', 'receive', 'delete', 'reveal', 'depth'],
  bus: ['publish'],
  player: ['probe'],
  mappings: ['list', 'setEnabled'],
  exceptionClass: ['invoke'],
};

/** One process, which sees the world through an unreliable network and a clock of its own, and can die at any await. */
export class SimulatedProcess {
  dead = false;
  /** The names of the messages whose code is running. */
  running = new Set();
  /** Whether its last call to the table failed. */
  cutOff = false;
  #sim;
  #onDeath = resolvers();

  constructor(sim) {
    const { world, schedule } = sim;
    const skewMs = Math.round((2 * sim.random() - 1) * schedule.faults.skewMs);
    this.#sim = sim;
    this.ports = {
      ...world,
      monitor: { log: (_level, _text, { error }) => sim.oracle.sawError(error), metrics() {} },
      clock: {
        now: () => world.clock.now() + skewMs,
        busyMs: () => world.clock.busyMs(),
        after: (ms, callback) => world.clock.after(ms, () => this.dead || callback()),
      },
    };
    for (const [port, methods] of Object.entries(CALLS)) {
      this.ports[port] = {};
      for (const method of methods) this.ports[port][method] = (...args) => this.#call(port, method, args);
    }
  }

  /** Resolves to what the work returned, or to nothing if the process died or ran out of time first. */
  async run(timeoutMs, work) {
    const cancel = this.#sim.world.clock.after(timeoutMs, () => this.die());
    const invocation = { deadline: this.ports.clock.now() + timeoutMs };
    try {
      return await Promise.race([work(invocation), this.#onDeath.promise]);
    } finally {
      cancel();
    }
  }

  die() {
    if (!this.dead) this.runningAtDeath = [...this.running];
    this.dead = true;
    this.#sim.oracle.sawDeath();
    this.#onDeath.resolve();
    return never();
  }

  async #call(port, method, args) {
    const sim = this.#sim;
    const { clock } = sim.world;
    if (this.dead) return never();
    if (sim.rolls('crash')) return this.die();

    // A request that has left arrives even if its sender has died since.
    await sleep(clock, 1 + Math.floor(sim.random() * 30));
    const fails = sim.isDown(port) || sim.rolls('failed');
    sim.caller = this;
    const answer = fails ? undefined : await this.#perform(port, method, args);
    const lost = fails || sim.rolls('lostAnswer');
    if (port === 'store') this.cutOff = lost;
    if (this.dead) return never();
    if (sim.rolls('crash')) return this.die();
    if (lost) throw new Error(`${port}.${method} failed`);
    return answer;
  }

  async #perform(port, method, args) {
    const sim = this.#sim;
    const target = sim.world[port];
    if (method === 'commit' && args[0].length > 1 && sim.rolls('failed')) {
      const busy = Math.floor(sim.random() * args[0].length);
      const objection = { type: 'busy', reason: { name: 'TransactionConflict', message: 'busy' } };
      return { status: 'cancelled', reasons: args[0].map((_, index) => (index === busy ? objection : undefined)) };
    }
    if (port === 'store' && (method === 'get' || method === 'backlog') && sim.rolls('torn'))
      return this.#readTorn(() => target[method](...args));
    if (method !== 'send' && method !== 'publish') return target[method](...args);

    // Entries fail one by one, under HTTP 200.
    const failed = { status: 'failed', reason: { name: 'InternalError', message: 'try again' } };
    const each = (entry) => (sim.rolls('failed') ? [failed] : target[method](...args.slice(0, -1), [entry]));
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

function resolvers() {
  const made = {};
  made.promise = new Promise((resolve) => {
    made.resolve = resolve;
  });
  return made;
}
