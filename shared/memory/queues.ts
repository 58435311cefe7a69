import type { Origin } from '../core/message/message.ts';
import { sizeOf } from '../core/message/message.ts';
import { SQS } from '../core/model/limits.ts';
import { HOUR, queueName, type RungOrDead, type Settings } from '../core/model/settings.ts';
import type { Clock, Delivery, Queue, Queues, SendEntry, SendResult } from '../ports.ts';
import { MemoryQueue, type QueuedMessage, receiptOf } from './queue.ts';
import { allRefused, refused, sent } from './send-results.ts';

export const MAX_VISIBILITY_MS = 12 * HOUR;

/** An application's own queues, and any others that were added or connected. No call waits. */
export class MemoryQueues implements Queues {
  /** The sender id on whatever is sent from now on. */
  sender = 'AIDATESTSENDER';

  readonly #settings: Settings;
  readonly #clock: Clock;
  /** By URL. */
  readonly #queues = new Map<string, MemoryQueue>();
  readonly #ownUrls: Partial<Record<RungOrDead, string>> = {};
  #lastId = 0;

  constructor(settings: Settings, clock: Clock) {
    this.#settings = settings;
    this.#clock = clock;
    const own: RungOrDead[] = ['input', ...settings.ladder.retryQueues.map(({ queue }) => queue), 'dead'];
    for (const queue of own) this.add(queue);
  }

  urlOf(queue: Queue): string {
    if (typeof queue === 'object') return queue.url;
    const { application, fifo } = this.#settings;
    return `https://sqs.invalid/000000000000/${queueName(application, queue)}${fifo && queue === 'input' ? '.fifo' : ''}`;
  }

  /** Creates a queue, unless it exists. One whose URL ends in `.fifo` is FIFO. */
  add(queue: Queue): void {
    const url = this.urlOf(queue);
    if (this.#queues.has(url)) return;
    this.#queues.set(url, new MemoryQueue(url, this.#clock, () => `${this.#settings.application}-${++this.#lastId}`));
  }

  /** Lets this application send to another's input queue. */
  connect(other: MemoryQueues): void {
    this.#queues.set(other.urlOf('input'), other.#existing('input'));
  }

  /** Deletes a queue with its messages. */
  remove(queue: Queue): void {
    this.#queues.delete(this.urlOf(queue));
  }

  /** All that a queue holds, hidden or not, oldest first. */
  messages(queue: Queue): QueuedMessage[] {
    return this.#find(queue)?.messages() ?? [];
  }

  /** The last message that a queue accepted. */
  lastSent(queue: Queue): Origin | undefined {
    return this.#find(queue)?.lastSent;
  }

  /** The first moment from now on at which `receive` has something, unless the queue is empty or gone. */
  nextVisibleAt(queue: Queue): number | undefined {
    return this.#find(queue)?.nextVisibleAt();
  }

  async send(queue: Queue, entries: readonly SendEntry[]): Promise<SendResult[]> {
    const target = this.#find(queue);
    if (!target) return allRefused(entries, 'QueueDoesNotExist', this.#missing(queue));
    if (entries.length > SQS.maxBatch) {
      return allRefused(entries, 'TooManyEntriesInBatchRequest', `A batch has at most ${SQS.maxBatch} entries.`);
    }
    if (entries.reduce((bytes, { payload }) => bytes + sizeOf(payload), 0) > SQS.maxBytes) {
      return allRefused(entries, 'BatchRequestTooLong', `A batch has at most ${SQS.maxBytes} bytes.`);
    }
    return entries.map((entry) => {
      const flaw = target.whyRefused(entry);
      if (flaw) return refused('InvalidParameterValue', `The message was refused because ${flaw}.`);
      target.add(entry, this.sender);
      return sent();
    });
  }

  /** `max` may be above SQS's 10, as a Lambda batch can be. */
  async receive(queue: Queue, hideForMs: number, max: number = SQS.maxBatch): Promise<Delivery[]> {
    if (hideForMs > MAX_VISIBILITY_MS) throw new Error('A message can be hidden for at most 12 hours.');
    return this.#existing(queue)
      .receive(hideForMs, max)
      .map((message) => {
        const { payload, origin, group, receiveCount } = message;
        return { queue, receiptHandle: receiptOf(message), payload, origin, group, receiveCount };
      });
  }

  async delete(queue: Queue, deliveries: readonly Delivery[]): Promise<Delivery[]> {
    const target = this.#find(queue);
    if (!target || deliveries.length > SQS.maxBatch) return [...deliveries];
    for (const { receiptHandle } of deliveries) target.delete(receiptHandle);
    return [];
  }

  async reveal(queue: Queue, deliveries: readonly Delivery[], afterMs = 0): Promise<void> {
    if (deliveries.length > SQS.maxBatch) return;
    for (const { receiptHandle } of deliveries) this.#find(queue)?.reveal(receiptHandle, afterMs);
  }

  async depth(queue: Queue): ReturnType<Queues['depth']> {
    const depth = { visible: 0, delayed: 0, inFlight: 0 };
    for (const { visibleAt, receiveCount } of this.#existing(queue).messages()) {
      if (visibleAt <= this.#clock.now()) depth.visible++;
      else depth[receiveCount > 0 ? 'inFlight' : 'delayed']++;
    }
    return depth;
  }

  #find(queue: Queue): MemoryQueue | undefined {
    if (typeof queue === 'object') return this.#queues.get(queue.url);
    this.#ownUrls[queue] ??= this.urlOf(queue);
    return this.#queues.get(this.#ownUrls[queue]);
  }

  #existing(queue: Queue): MemoryQueue {
    const found = this.#find(queue);
    if (!found) throw new Error(this.#missing(queue));
    return found;
  }

  #missing(queue: Queue): string {
    return `The queue ${this.urlOf(queue)} does not exist.`;
  }
}
