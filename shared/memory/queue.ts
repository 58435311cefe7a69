import { type Origin, type Payload, whyUnsendable } from '../core/message/message.ts';
import { SQS } from '../core/model/limits.ts';
import { MINUTE, SECOND } from '../core/model/settings.ts';
import type { Clock, SendEntry } from '../ports.ts';

const DEDUPLICATION_MS = 5 * MINUTE;
const FIFO_ID = /^[!-~]{1,128}$/;

/** A message as it sits in a queue. */
export interface QueuedMessage {
  readonly payload: Payload;
  readonly origin: Origin;
  readonly group: string | undefined;
  readonly visibleAt: number;
  readonly receiveCount: number;
}

/** SQS counts in whole seconds, and the AWS adapter rounds up. */
const inWholeSeconds = (ms: number) => Math.max(Math.ceil(ms / SECOND), 0) * SECOND;

/** Each receive makes the receipts before it stale. */
export const receiptOf = ({ origin, receiveCount }: QueuedMessage): string => `${receiveCount} ${origin.sqsMessageId}`;

/** One SQS queue. It is FIFO when its name ends in `.fifo`. */
export class MemoryQueue {
  readonly #fifo: boolean;
  readonly #clock: Clock;
  readonly #newId: () => string;
  /** By id, oldest first. */
  readonly #messages = new Map<string, QueuedMessage>();
  /** When each deduplication id was first sent. */
  readonly #sentAt = new Map<string, number>();
  #sequence = 0;

  constructor(name: string, clock: Clock, newId: () => string) {
    this.#fifo = name.endsWith('.fifo');
    this.#clock = clock;
    this.#newId = newId;
  }

  /** Why SQS would refuse this entry, if it would. */
  whyRefused({ payload, delayMs = 0, fifo }: SendEntry): string | undefined {
    if (!(delayMs <= SQS.maxDelayMs)) return `its delay is not within ${SQS.maxDelayMs / SECOND} seconds`;
    if (!fifo) return this.#fifo ? 'a FIFO queue needs a message group' : whyUnsendable(payload);
    if (!this.#fifo) return 'a standard queue takes no deduplication id';
    if (delayMs > 0) return 'a FIFO queue takes no delay for one message';
    if (!FIFO_ID.test(fifo.group)) return 'its group is not one that SQS allows';
    if (!FIFO_ID.test(fifo.deduplicationId)) return 'its deduplication id is not one that SQS allows';
    return whyUnsendable(payload);
  }

  add({ payload, delayMs = 0, fifo }: SendEntry, sender: string): void {
    const now = this.#clock.now();
    if (fifo) {
      if (now < (this.#sentAt.get(fifo.deduplicationId) ?? -Infinity) + DEDUPLICATION_MS) return;
      this.#sentAt.set(fifo.deduplicationId, now);
    }
    // Twenty digits, as SQS's have: too many for a number.
    const sequence = fifo && `1${String(++this.#sequence).padStart(19, '0')}`;
    const origin = { sqsMessageId: this.#newId(), sender, sentAt: Math.floor(now), sequence };
    const visibleAt = now + inWholeSeconds(delayMs);
    this.#put({ payload: copyOf(payload), origin, group: fifo?.group, visibleAt, receiveCount: 0 });
  }

  /** All that has not expired, oldest first. */
  messages(): QueuedMessage[] {
    const oldest = this.#clock.now() - SQS.maxRetentionMs;
    for (const [id, { origin }] of this.#messages) {
      if (origin.sentAt > oldest) break;
      this.#messages.delete(id);
    }
    return [...this.#messages.values()];
  }

  receive(hideForMs: number, max: number): QueuedMessage[] {
    const now = this.#clock.now();
    const messages = this.messages();
    const availableAt = availability(messages);
    const received: QueuedMessage[] = [];
    for (const message of messages) {
      if (received.length >= max) break;
      if (availableAt(message) > now) continue;
      const hidden = { ...message, visibleAt: now + inWholeSeconds(hideForMs), receiveCount: message.receiveCount + 1 };
      this.#put(hidden);
      received.push({ ...hidden, payload: copyOf(hidden.payload) });
    }
    return received;
  }

  nextVisibleAt(): number | undefined {
    const messages = this.messages();
    if (messages.length === 0) return undefined;
    const availableAt = availability(messages);
    const earliest = messages.reduce((at, message) => Math.min(at, availableAt(message)), Infinity);
    return Math.max(earliest, this.#clock.now());
  }

  delete(receipt: string): void {
    const message = this.#holderOf(receipt);
    if (message) this.#messages.delete(message.origin.sqsMessageId);
  }

  reveal(receipt: string, afterMs: number): void {
    const message = this.#holderOf(receipt);
    if (message) this.#put({ ...message, visibleAt: this.#clock.now() + afterMs });
  }

  #put(message: QueuedMessage): void {
    this.#messages.set(message.origin.sqsMessageId, message);
  }

  #holderOf(receipt: string): QueuedMessage | undefined {
    const message = this.#messages.get(receipt.slice(receipt.indexOf(' ') + 1));
    return message && receiptOf(message) === receipt ? message : undefined;
  }
}

/** When a message can be received. In a group, none can while any is in flight. */
function availability(messages: readonly QueuedMessage[]): (message: QueuedMessage) => number {
  const groups = new Map<string | undefined, number>();
  for (const { group, visibleAt } of messages) {
    if (group !== undefined) groups.set(group, Math.max(visibleAt, groups.get(group) ?? visibleAt));
  }
  return ({ group, visibleAt }) => groups.get(group) ?? visibleAt;
}

function copyOf({ body, attributes }: Payload): Payload {
  return {
    body,
    attributes: Object.fromEntries(Object.entries(attributes).map(([name, value]) => [name, { ...value }])),
  };
}
