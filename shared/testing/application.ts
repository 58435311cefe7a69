import { crc32 } from 'node:zlib';
import { type Client, clientOver } from '../client/client.ts';
import { type AttributeValues, attributesFrom } from '../core/message/message.ts';
import { InvalidInputError } from '../core/model/errors.ts';
import { sleep } from '../engine/retries.ts';
import { memoryPorts } from '../memory/ports.ts';
import type { TestTable } from '../memory/tables/tables.ts';
import type { Operator } from '../operator/api.ts';
import { operatorOver } from '../operator/operator.ts';
import type { Transaction } from '../player/api/transaction.ts';
import type { CompensationRequest } from '../ports.ts';
import { connectClient, type DynamoDbClient } from './dynamodb-client.ts';
import type { Lambdas } from './lambdas.ts';
import type { ApplicationOptions } from './options.ts';
import { never, portsOver } from './process.ts';
import { TestResults } from './results.ts';
import { settingsFor } from './settings.ts';
import { UsageMeter } from './usage.ts';
import { UserCall } from './user-call.ts';
import { lambdasFor } from './user-lambdas.ts';
import { withoutWaits } from './without-waits.ts';
import { World } from './world.ts';

export interface TestApplicationOptions extends ApplicationOptions {
  /** Other test applications to connect to. They all then share one clock, and their tables. */
  readonly connectTo?: TestApplication | readonly TestApplication[];
}

export interface RawOptions {
  readonly attributes?: AttributeValues;
  /** The `MessageGroupId`: a conversation in a FIFO application, and otherwise a tenant. */
  readonly group?: string;
  readonly traceHeader?: string;
}

/** The real player, exception class and supervisor, over memory and a virtual clock. Time moves only when told to. */
export class TestApplication extends TestResults {
  /** The real client. */
  readonly client: Client;
  /** The real operator's verbs. */
  readonly operator: Operator;
  /** The world that it was made in, which may since have been merged into another. */
  readonly #firstWorld: World;
  readonly #connections: Record<string, string>;

  constructor(options: TestApplicationOptions) {
    const connections = {};
    const settings = { ...settingsFor(options, options.exceptionClass !== undefined), connections };
    const others = distinctApplications(options.connectTo);
    const world = others[0] ? others[0].#world : new World();
    for (const other of others) world.merge(other.#world);
    const [clock, tables] = [world.shared('clock'), world.shared('tables')];
    tables.define(options.tables ?? {});

    // Applications that are made apart may be connected later, and must not draw the same ids.
    const seed = world.applications.length + 1 + crc32(options.applicationName ?? '');
    const invoke = (request: CompensationRequest) => lambdas.invokeExceptionClass(request);
    const ports = memoryPorts(settings, { clock, tables, judge: options.judge, seed, exceptionClass: { invoke } });
    const meter = new UsageMeter((table) => tables.keyNamesOf(table));
    const runs = new Map<Transaction, number>();
    const lambdas: Lambdas = lambdasFor(options, ports, meter.network, (tx) =>
      runs.set(tx, runs.get(tx) ?? clock.now()),
    );
    world.applications.push(lambdas);

    super(ports, meter, runs);
    this.#firstWorld = world;
    this.#connections = connections;
    const portsOfTest = { ...ports, clock: withoutWaits(clock) };
    this.client = clientOver(portsOfTest, async () => ports.queues.urlOf('input'));
    this.operator = operatorOver(async () => portsOver(portsOfTest, meter.network), 'test');
    for (const other of others) {
      this.#connect(other);
      other.#connect(this);
    }
  }

  /** One of `tables`, to seed or inspect. */
  table(name: string): TestTable {
    return this.#world.tables.table(name);
  }

  /** Points a DynamoDB client or document client of yours at `tables`. Resolves to a function that undoes it. */
  connectClient(client: DynamoDbClient): Promise<() => void> {
    return connectClient(client, this.ports.store.tables);
  }

  /** The client's `send`. Nothing is played until time moves. */
  readonly send: Client['send'] = (message, options) => this.client.send(message, options);

  /** Sends as a producer with no client of ours would, and resolves to SQS's id. */
  async sendRaw(body: string, options: RawOptions = {}): Promise<string> {
    const { queues, chance, settings } = this.ports;
    const { group, traceHeader } = options;
    const grouping =
      settings.fifo && group !== undefined ? { fifo: { group, deduplicationId: chance.token() } } : { group };
    const [result] = await queues.send('input', [
      { payload: { body, attributes: attributesFrom(options.attributes) }, traceHeader, ...grouping },
    ]);
    if (result && result.status !== 'sent') throw new InvalidInputError(result.reason.message);
    return queues.lastSent('input')?.sqsMessageId ?? '';
  }

  /** Runs until every message has ended, is dead, or waits for somebody. */
  settle(): Promise<void> {
    return this.#world.settle();
  }

  /** Runs all that is due within so many virtual milliseconds. */
  advance(ms: number): Promise<void> {
    return this.#world.advance(ms);
  }

  /** Waits in virtual time. In a handler, it stands for work that takes so long. */
  sleep(ms: number): Promise<void> {
    return UserCall.current?.sleep(ms) ?? sleep(this.#world.clock, ms);
  }

  /** In a handler or hook, ends its process, with every handler that runs beside it. It never resolves. */
  crash(): Promise<never> {
    const call = UserCall.current;
    if (!call) throw new InvalidInputError('crash() ends the process of a handler, so call it from one.');
    call.process.die();
    return never();
  }

  /** Has a bus or a topic refuse whatever is published to it from now on. */
  refusePublishing(busOrTopic: string): void {
    this.ports.publisher.refusing.add(busOrTopic);
  }

  get #world(): World {
    return this.#firstWorld.current;
  }

  #connect({ ports: { settings, queues } }: TestApplication): void {
    this.#connections[settings.application] = queues.urlOf('input');
    this.ports.queues.connect(queues);
  }
}

function distinctApplications(connectTo: TestApplicationOptions['connectTo'] = []): TestApplication[] {
  const applications = [...new Set([connectTo].flat())];
  const names = new Set(applications.map(({ ports }) => ports.settings.application));
  if (names.size === applications.length) return applications;
  throw new InvalidInputError('Each application in connectTo needs an applicationName of its own.');
}
