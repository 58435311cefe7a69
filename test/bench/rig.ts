import { strictEqual } from 'node:assert';
import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import type { EmulatorEnv } from '../../infra/local/index.ts';
import { DEPLOYMENT_VARIABLE, encodeDeployment } from '../../shared/aws/deployment.ts';
import { sqsQueues } from '../../shared/aws/queues.ts';
import { MINUTE, type Rung } from '../../shared/core/model/settings.ts';
import type { Queues } from '../../shared/ports.ts';
import type { Handler } from './bundles.ts';
import { type BatchShape, batchOf, recordOf, times } from './events.ts';
import { Lambda, type Timing } from './lambda.ts';
import { type Call, type CountingProxy, type Latency, NO_LATENCY } from './proxy.ts';
import { createResources, type Resources } from './resources.ts';
import { verifyOrders } from './verify.ts';

/** What all measurements share. */
export interface Lab {
  readonly env: EmulatorEnv;
  readonly proxy: CountingProxy;
  readonly scratch: string;
  bundle(handler: Handler): string;
}

export interface Sample extends Timing {
  readonly calls: readonly Call[];
}

export interface RigOptions {
  readonly fifo?: boolean | undefined;
  /** Messages go by the `orderId` in their body, and not by SQS's id. */
  readonly ownIds?: boolean | undefined;
  readonly groupCommit?: boolean | undefined;
  /** The retry queues have no delays, so their tickets can be played at once. */
  readonly noWaits?: boolean | undefined;
}

/** Gives one measurement empty tables and queues, and afterwards removes them and stops its processes. */
export async function withRig<T>(lab: Lab, options: RigOptions, measure: (rig: Rig) => Promise<T>): Promise<T> {
  const rig = new Rig(lab, await createResources(options.fifo ?? false, options.noWaits), options);
  try {
    return await measure(rig);
  } finally {
    await rig.close();
  }
}

export class Rig {
  readonly resources: Resources;
  /** Straight to the emulator. */
  readonly queues: Queues;
  readonly #lab: Lab;
  readonly #env: NodeJS.ProcessEnv;
  readonly #started: Lambda[] = [];

  constructor(lab: Lab, resources: Resources, { fifo, ownIds, groupCommit }: RigOptions) {
    this.#lab = lab;
    this.resources = resources;
    this.queues = sqsQueues(resources.deployment.queues);
    this.#env = {
      ...lab.env,
      AWS_ENDPOINT_URL: lab.proxy.endpoint,
      AWS_LAMBDA_FUNCTION_NAME: 'bench',
      [DEPLOYMENT_VARIABLE]: JSON.stringify(encodeDeployment(resources.deployment)),
      ORDERS_TABLE: resources.ordersTable,
      IDEMPOTENCY_TABLE: resources.idempotencyTable,
      ...(fifo && { FIFO: 'true' }),
      ...(groupCommit && { GROUP_COMMIT: 'true' }),
      ...(ownIds && { OWN_IDS: 'true' }),
    };
  }

  async start(handler: Handler, memoryMb?: number): Promise<{ lambda: Lambda; importMs: number }> {
    const lambda = new Lambda(this.#lab.bundle(handler), this.#env, memoryMb);
    this.#started.push(lambda);
    return { lambda, importMs: await lambda.load() };
  }

  /** Of the process that was started last. */
  peakMegabytes(): Promise<number> | undefined {
    return this.#started.at(-1)?.peakMegabytes();
  }

  batches(count: number, shape: BatchShape): SQSEvent[] {
    return times(count, () => batchOf(this.resources.deployment.queues.input, shape));
  }

  /** Takes from a queue what a mapping would hand the player next. */
  async nextBatch(queue: Rung = 'input'): Promise<SQSEvent> {
    const deliveries = await this.queues.receive(queue, MINUTE);
    await this.queues.delete(queue, deliveries);
    const url = this.resources.deployment.queues[queue];
    return { Records: deliveries.map(({ payload, group }) => recordOf(url, payload, group)) };
  }

  invoke<Result>(lambda: Lambda, events: readonly unknown[], latency: Latency = NO_LATENCY, timeoutMs?: number) {
    return this.#lab.proxy.watch(latency, () => lambda.invoke<Result>(events, timeoutMs));
  }

  /** Throws if the handler gives a message back. */
  async deliver(lambda: Lambda, events: readonly SQSEvent[], latency?: Latency, timeoutMs?: number): Promise<Sample> {
    const { results, ...sample } = await this.invoke<SQSBatchResponse>(lambda, events, latency, timeoutMs);
    strictEqual(results.flatMap(({ batchItemFailures }) => batchItemFailures).length, 0, 'Messages were given back.');
    return sample;
  }

  /** Delivers orders, and once the clock has stopped, checks that the work was done. */
  async play(lambda: Lambda, events: readonly SQSEvent[], latency?: Latency, timeoutMs?: number): Promise<Sample> {
    const sample = await this.deliver(lambda, events, latency, timeoutMs);
    await verifyOrders(this.resources, events);
    return sample;
  }

  withAnother<T>(measure: (rig: Rig) => Promise<T>): Promise<T> {
    return withRig(this.#lab, {}, measure);
  }

  async close(): Promise<void> {
    await Promise.all(this.#started.map((lambda) => lambda.stop()));
    await this.resources.remove();
  }
}
