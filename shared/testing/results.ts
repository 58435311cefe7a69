import type { Payload } from '../core/message/message.ts';
import type { Publication } from '../core/message/publication.ts';
import type { Announcement, Detail, DetailType, EventError } from '../core/model/events.ts';
import type { MessageItem, MessageRecord } from '../core/model/items.ts';
import { keys } from '../core/table/keys.ts';
import type { Write } from '../core/table/writes.ts';
import type { MemoryPorts } from '../memory/ports.ts';
import type { Transaction } from '../player/api/transaction.ts';
import type { Usage, UsageMeter } from './usage.ts';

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

/** What a test can assert on. Nothing here changes the application. */
export class TestResults {
  /** The in-memory queues, table and bus themselves. */
  readonly ports: MemoryPorts;
  readonly #meter: UsageMeter;
  readonly #runs: ReadonlyMap<Transaction, number>;
  readonly #startedAt: number;

  /** `runs` is kept up to date with each run of a handler, and the time at which it began. */
  constructor(ports: MemoryPorts, meter: UsageMeter, runs: ReadonlyMap<Transaction, number>) {
    this.ports = ports;
    this.#meter = meter;
    this.#runs = runs;
    this.#startedAt = ports.clock.now();
  }

  get usage(): Usage {
    return this.#meter.usage;
  }

  get elapsedMs(): number {
    return this.ports.clock.now() - this.#startedAt;
  }

  get attempts(): Attempt[] {
    const aborts = this.eventsOf('Transaction Aborted');
    const errors = new Map(aborts.map(({ messageId, attempt, error }) => [`${attempt} ${messageId}`, error]));
    return [...this.#runs].map(([{ id, attempt, queue }, at]) => ({
      id,
      attempt,
      queue,
      atMs: at - this.#startedAt,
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
}
