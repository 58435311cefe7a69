import { type Client, clientOver } from '../client/client.ts';
import { type AttributeValues, attributesFrom, type Payload } from '../core/message/message.ts';
import { InvalidInputError } from '../core/model/errors.ts';
import type { Announcement, Detail, DetailType, EventError } from '../core/model/events.ts';
import type { MessageItem } from '../core/model/items.ts';
import { timeoutsWithin } from '../core/model/settings.ts';
import { keys } from '../core/table/keys.ts';
import type { Write } from '../core/table/writes.ts';
import { type MemoryPorts, memoryPorts } from '../memory/ports.ts';
import type { Judge } from '../memory/store.ts';
import { type Operator, operatorOver } from '../operator/operator.ts';
import type { ExceptionClassOptions } from '../player/api/exception-class.ts';
import type { PlayerOptions } from '../player/api/options.ts';
import type { Transaction } from '../player/api/transaction.ts';
import { exceptionClassesFrom, playExceptionClass } from '../player/exception-class.ts';
import { handlersFrom } from '../player/handlers.ts';
import type { Clock, CompensationRequest } from '../ports.ts';
import { Lambdas } from './lambdas.ts';
import { settingsFor, type TestSettings } from './settings.ts';
import { watched } from './watch.ts';
import { World } from './world.ts';

export interface TestApplicationOptions extends TestSettings {
  /** What `createPlayer` returned, or what it takes. */
  readonly player: PlayerOptions | { readonly options: PlayerOptions };
  /** What `createExceptionClass` returned, or what it takes. */
  readonly exceptionClass?: ExceptionClassOptions | { readonly options: ExceptionClassOptions };
  /** Makes a staged write fail, as DynamoDB would. The kit does not evaluate expressions. */
  readonly judge?: Judge;
  /** Another test application to connect to. The two then share one clock. */
  readonly connectTo?: TestApplication;
  /** @default 10 */
  readonly batchSize?: number;
  /**
   * How long a handler may wait for something real before the clock jumps to its timeout.
   * @default 2000
   */
  readonly patienceMs?: number;
}

/** One run of a handler, charged or not. */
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
  readonly #world: World;
  readonly #startedAt: number;
  readonly #connections: Record<string, string> = {};
  readonly #runs = new Map<Transaction, number>();

  constructor(options: TestApplicationOptions) {
    const { player, exceptionClass, judge, connectTo, patienceMs, batchSize = 10 } = options;
    const settings = { ...settingsFor(options, exceptionClass !== undefined), connections: this.#connections };
    this.#world = connectTo ? connectTo.#world : new World();
    const { clock, applications } = this.#world;
    this.#startedAt = clock.now();

    const classes = exceptionClassesFrom(watched(optionsOf(exceptionClass ?? {}), { clock, patienceMs }));
    const { timeoutMs = 0 } = settings.exceptionClass ?? {};
    const invoke = (request: CompensationRequest) =>
      playExceptionClass({ ...this.ports, settings: { ...settings, ...timeoutsWithin(timeoutMs) } }, classes, request, {
        deadline: clock.now() + timeoutMs,
      });
    this.ports = memoryPorts(settings, { clock, judge, seed: applications.length + 1, exceptionClass: { invoke } });

    const onTransaction = (tx: Transaction) => this.#runs.has(tx) || this.#runs.set(tx, this.elapsedMs);
    const handlers = handlersFrom(watched(optionsOf(player), { clock, patienceMs, onTransaction }));
    applications.push(new Lambdas(this.ports, handlers, batchSize));

    // A test awaits these directly, with nobody moving the clock meanwhile.
    const outside = { ...this.ports, clock: withoutWaits(clock) };
    this.client = clientOver(outside, async () => this.ports.queues.urlOf('input'));
    this.operator = operatorOver(async () => outside, 'test');
    if (connectTo) {
      this.#connect(connectTo);
      connectTo.#connect(this);
    }
  }

  /** The client's `send`. Nothing is played until time moves. */
  readonly send: Client['send'] = (message, options) => this.client.send(message, options);

  /** Sends as a producer with no client of ours would, and resolves to SQS's id. */
  async sendRaw(body: string, options: { attributes?: AttributeValues; group?: string } = {}): Promise<string> {
    const { queues, chance } = this.ports;
    const fifo = options.group === undefined ? undefined : { group: options.group, deduplicationId: chance.token() };
    const [result] = await queues.send('input', [
      { payload: { body, attributes: attributesFrom(options.attributes) }, fifo },
    ]);
    if (result && result.status !== 'sent') throw new InvalidInputError(result.reason.message);
    return queues.messages('input').at(-1)?.origin.sqsMessageId ?? '';
  }

  /** Runs until every message has ended, is dead, or waits for somebody. */
  settle(): Promise<void> {
    return this.#world.settle();
  }

  /** Runs all that is due within so many virtual milliseconds. */
  advance(ms: number): Promise<void> {
    return this.#world.advance(ms);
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

  get events(): readonly Announcement[] {
    return this.ports.bus.events;
  }

  eventsOf<Type extends DetailType>(type: Type): Detail<Type>[] {
    const details: unknown[] = this.events.filter((event) => event['detail-type'] === type).map(({ detail }) => detail);
    return details as Detail<Type>[];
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

  #connect({ ports: { settings, queues } }: TestApplication): void {
    this.#connections[settings.application] = queues.urlOf('input');
    this.ports.queues.connect(queues);
  }
}

const optionsOf = <Options extends object>(given: Options | { readonly options: Options }): Options =>
  'options' in given ? given.options : given;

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
