import { sleep } from '../../shared/engine/retries.ts';
import { Lambdas } from '../../shared/testing/lambdas.ts';
import { UserCode } from './application.ts';
import { SimulatedProcess } from './process.ts';

/** The kit's Lambdas, whose batches vary in size and order, and are sometimes lost, doubled or not deleted. */
export class UnreliableLambdas extends Lambdas {
  #sim;

  constructor(sim) {
    super(sim.ports, {
      newProcess: () => new SimulatedProcess(sim),
      handlersIn: (process) => new UserCode(process, sim).handlers(),
      exceptionClassesIn: (process) => new UserCode(process, sim).exceptionClasses(),
      pollers: () => sim.schedule.players,
      batchSize: 10,
      latency: Boolean(sim.schedule.crowded),
    });
    this.#sim = sim;
  }

  async receive(rung) {
    const sim = this.#sim;
    const { schedule, random, ports } = sim;
    if (schedule.crowded) return super.receive(rung);
    await sleep(ports.clock, 1 + Math.floor(random() * 100));
    const deliveries = await super.receive(rung, 1 + Math.floor(random() * 10));
    if (deliveries.length === 0 || sim.injects('delivery')) return [];
    if (!(schedule.fifo && rung === 'input')) deliveries.sort(() => random() - 0.5);
    if (sim.injects('delivery')) {
      ports.clock.after(Math.floor(random() ** 4 * 60_000), () => sim.watch(this.invokePlayer(deliveries)));
    }
    return deliveries;
  }

  async acknowledge(deliveries) {
    if (!this.#sim.injects('delivery')) await super.acknowledge(deliveries);
  }

  async invokeExceptionClass(request) {
    if (this.#sim.injects('delivery')) return { status: 'busy' };
    if (this.#sim.injects('delivery')) this.#sim.watch(super.invokeExceptionClass(request));
    return super.invokeExceptionClass(request);
  }
}
