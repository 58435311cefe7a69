import { crc32 } from 'node:zlib';
import { type Client, clientOver } from '../client/client.ts';
import { type AttributeValues, attributesFrom, type Payload } from '../core/message/message.ts';
import type { Publication } from '../core/message/publication.ts';
import { InvalidInputError } from '../core/model/errors.ts';
import type { Announcement, Detail, DetailType, EventError } from '../core/model/events.ts';
import type { MessageItem, MessageRecord } from '../core/model/items.ts';
import { keys } from '../core/table/keys.ts';
import type { Write } from '../core/table/writes.ts';
import { sleep } from '../engine/retries.ts';
import { type MemoryPorts, memoryPorts } from '../memory/ports.ts';
import type { Judge } from '../memory/store.ts';
import type { TableDefinition } from '../memory/tables/definition.ts';
import type { TestTable } from '../memory/tables/tables.ts';
import type { Operator } from '../operator/api.ts';
import { operatorOver } from '../operator/operator.ts';
import type { ExceptionClassOptions } from '../player/api/exception-class.ts';
import type { PlayerOptions } from '../player/api/options.ts';
import type { Transaction } from '../player/api/transaction.ts';
import { exceptionClassesFrom } from '../player/exception-class.ts';
import { handlersFrom } from '../player/handlers.ts';
import type { Clock, CompensationRequest } from '../ports.ts';
import { connectClient, type DynamoDbClient } from './dynamodb-client.ts';
import { Lambdas } from './lambdas.ts';
import { withLatency } from './latency.ts';
import { never, Process, portsOver } from './process.ts';
import { settingsFor, type TestSettings } from './settings.ts';
import type { Usage } from './usage.ts';
import { UsageMeter } from './usage.ts';
import { UserCall, watched } from './user-code.ts';
import { World } from './world.ts';

export interface TestApplicationOptions extends TestSettings {
  /** What `createPlayer` returned, or what it takes. */
  readonly player: PlayerOptions | { readonly options: PlayerOptions };
  /** What `createExceptionClass` returned, or what it takes. */
  readonly exceptionClass?: ExceptionClassOptions | { readonly options: ExceptionClassOptions };
  /**
   * Your tables, by name. With them, writes are applied and conditions are evaluated. They need `dynalite`.
   * @default writes are only recorded
   */
  readonly tables?: Readonly<Record<string, TableDefinition>>;
  /** Makes a staged write fail, as DynamoDB might. */
  readonly judge?: Judge;
  /** Other test applications to connect to. They all then share one clock, and their tables. */
  readonly connectTo?: TestApplication | readonly TestApplication[];
  /** @default 10 */
  readonly batchSize?: number;
  /**
   * How many invocations at a time take messages from the input queue.
   * @default as many as there are batches
   */
  readonly pollers?: number;
  /**
   * How long a handler may wait for something real before the clock jumps to its timeout.
   * @default 2000
   */
  readonly patienceMs?: number;
}

export interface RawOptions {
  readonly attributes?: AttributeValues;
  /** The `MessageGroupId`: a conversation in a FIFO application, and otherwise a tenant. */
  readonly group?: string;
  readonly traceHeader?: string;
}

/** A message that waits for its time. */
export interface Scheduled extends Payload {
  readonly id: string;
  /** Virtual milliseconds since the application was made. */
  readonly dueAtMs: number;
}

/** One run of a handler, counted or not. */
export interface Attempt {
  readonly id: string;
  readonly attempt: number;
  readonly queue: string;
  /** Virtual milliseconds since the application was made. */
  readonly atMs: number;
  readonly error: EventError | undefined;
}

/** The real player, exception class and supervisor, over memory and a virtual clock. Time moves only when told to. */
export class TestApplication {
  /** The real client. */
  readonly client: Client;
  /** The real operator's verbs. */
  readonly operator: Operator;
  /** The in-memory queues, table and bus themselves. */
  readonly ports: MemoryPorts;
  readonly #firstWorld: World;
  readonly #startedAt: number;
  readonly #connections: Record<string, string> = {};
  readonly #meter = new UsageMeter((table) => this.#world.tables.keyNamesOf(table));
  readonly #runs = new Map<Transaction, number>();

  constructor(options: TestApplicationOptions) {
    const {
      player,
      exceptionClass,
      judge,
      connectTo = [],
      patienceMs,
      batchSize = 10,
      pollers = Infinity,
      latency = false,
    } = options;
    const settings = { ...settingsFor(options, exceptionClass !== undefined), connections: this.#connections };
    const others = [...new Set([connectTo].flat())];
    if (new Set(others.map(({ ports }) => ports.settings.application)).size < others.length) {
      throw new InvalidInputError('Each application in connectTo needs an applicationName of its own.');
    }
    this.#firstWorld = others[0] ? others[0].#world : new World();
    for (const other of others) this.#world.merge(other.#world);
    const { applications } = this.#world;
    const [clock, tables] = [this.#world.shared('clock'), this.#world.shared('tables')];
    tables.define(options.tables ?? {});
    this.#startedAt = clock.now();

    const invoke = (request: CompensationRequest) => lambdas.invokeExceptionClass(request);
    // Applications that are made apart may be connected later, and must not draw the same ids.
    const seed = applications.length + 1 + crc32(options.applicationName ?? '');
    this.ports = memoryPorts(settings, { clock, tables, judge, seed, exceptionClass: { invoke } });

    const network = latency ? withLatency(this.ports, this.#meter.network) : this.#meter.network;
    const onTransaction = (tx: Transaction) => this.#runs.has(tx) || this.#runs.set(tx, this.elapsedMs);
    const [playerOptions, classOptions] = [
      optionsOf(player, 'player'),
      optionsOf(exceptionClass ?? {}, 'exceptionClass'),
    ];
    // As on Lambda, options that cannot work fail at once.
    handlersFrom(playerOptions);
    exceptionClassesFrom(classOptions);
    const lambdas: Lambdas = new Lambdas(this.ports, {
      newProcess: () => new Process(this.ports, network),
      handlersIn: (process) => handlersFrom(watched(playerOptions, { process, clock, patienceMs, onTransaction })),
      exceptionClassesIn: (process) => exceptionClassesFrom(watched(classOptions, { process, clock, patienceMs })),
      pollers: (rung) => (rung === 'input' ? pollers : Infinity),
      batchSize,
      latency,
    });
    applications.push(lambdas);

    // A test awaits these directly, with nobody moving the clock meanwhile.
    const outside = { ...this.ports, clock: withoutWaits(clock) };
    this.client = clientOver(outside, async () => this.ports.queues.urlOf('input'));
    this.operator = operatorOver(async () => portsOver(outside, this.#meter.network), 'test');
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

  get usage(): Usage {
    return this.#meter.usage;
  }

  get elapsedMs(): number {
    return this.#world.clock.now() - this.#startedAt;
  }

  get attempts(): Attempt[] {
    const aborts = this.eventsOf('Transaction Aborted');
    const errors = new Map(aborts.map(({ messageId, attempt, error }) => [`${attempt} ${messageId}`, error]));
    return [...this.#runs].map(([{ id, attempt, queue }, atMs]) => ({
      id,
      attempt,
      queue,
      atMs,
      error: errors.get(`${attempt} ${id}`),
    }));
  }

  /** The handlers' and exception classes' writes that committed, in order. */
  get writes(): readonly Write[] {
    return this.ports.store.writes;
  }

  /** Each once, as a subscriber has them after deduplicating by `eventId`. */
  get events(): readonly Announcement[] {
    return [...new Map(this.ports.bus.events.map((event) => [event.detail.eventId, event])).values()];
  }

  eventsOf<Type extends DetailType>(type: Type): Detail<Type>[] {
    const details: unknown[] = this.events.filter((event) => event['detail-type'] === type).map(({ detail }) => detail);
    return details as Detail<Type>[];
  }

  /** What handlers have published, in order, as EventBridge and SNS were given it. */
  get published(): readonly Publication[] {
    return this.ports.publisher.published;
  }

  /** Has a bus or a topic refuse whatever is published to it from now on. */
  refusePublishing(busOrTopic: string): void {
    this.ports.publisher.refusing.add(busOrTopic);
  }

  /** The messages that were sent with a delay and still wait, soonest first. */
  async scheduled(): Promise<Scheduled[]> {
    const { store, blobs } = this.ports;
    const timers = store
      .items()
      .filter((item): item is MessageRecord => item.type === 'record' && item.status === 'scheduled');
    const listed = timers.map(async ({ id, dueAt, payload: { key, large } }) => {
      const stored = store.item(keys.payload(key));
      const payload = large ? await blobs.get(key) : stored?.type === 'payload' ? stored.payload : undefined;
      return { id, dueAtMs: dueAt - this.#startedAt, body: '', attributes: {}, ...payload };
    });
    return (await Promise.all(listed)).sort((a, b) => a.dueAtMs - b.dueAtMs);
  }

  /** What the SQS dead queue holds. */
  get deadQueue(): Payload[] {
    return this.ports.queues.messages('dead').map(({ payload }) => payload);
  }

  /** `undefined` until the player has stored something under this id. */
  statusOf(id: string): MessageItem['status'] | undefined {
    const item = this.ports.store.item(keys.message(id));
    return item && 'status' in item ? item.status : undefined;
  }

  get #world(): World {
    return this.#firstWorld.current;
  }

  #connect({ ports: { settings, queues } }: TestApplication): void {
    this.#connections[settings.application] = queues.urlOf('input');
    this.ports.queues.connect(queues);
  }
}

function optionsOf<Options extends object>(
  given: Options | { readonly options: Options },
  name: 'player' | 'exceptionClass',
): Options {
  if ('options' in given) return given.options;
  if (typeof given !== 'function') return given;
  const factory = name === 'player' ? 'createPlayer' : 'createExceptionClass';
  throw new InvalidInputError(
    `${name} is not what ${factory} returned. If middleware wraps it, export the unwrapped handler too, and pass that.`,
  );
}

// Taken now, so that a test's fake timers do not stop the client.
const { setImmediate, clearImmediate } = globalThis;

function withoutWaits(clock: Clock): Clock {
  return {
    now: () => clock.now(),
    until: (date) => clock.until(date),
    busyMs: () => clock.busyMs(),
    after(_, callback) {
      const immediate = setImmediate(callback);
      return () => clearImmediate(immediate);
    },
  };
}
