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

/** A message's receipt handle. Each receive makes the earlier ones stale. */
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
  /** By group, the ids of the messages that have been received and not yet deleted. */
  readonly #received = new Map<string, Set<string>>();
  #sequence = 0;
  /** The earliest time at which a message can be received, if it is known. A test of thousands asks at every step. */
  #firstAvailableAt: number | undefined;
  lastSent: Origin | undefined;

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

  add({ payload, delayMs = 0, fifo, group, traceHeader }: SendEntry, sender: string): void {
    const now = this.#clock.now();
    if (fifo) {
      if (now < (this.#sentAt.get(fifo.deduplicationId) ?? -Infinity) + DEDUPLICATION_MS) return;
      this.#sentAt.set(fifo.deduplicationId, now);
    }
    // Twenty digits, as SQS's have: too many for a number.
    const sequence = fifo && `1${String(++this.#sequence).padStart(19, '0')}`;
    const origin = { sqsMessageId: this.#newId(), sender, sentAt: Math.floor(now), sequence, group, traceHeader };
    const visibleAt = now + inWholeSeconds(delayMs);
    const message = { payload: copyOf(payload), origin, group: fifo?.group, visibleAt, receiveCount: 0 };
    this.#messages.set(origin.sqsMessageId, message);
    this.lastSent = origin;
    this.#firstAvailableAt &&= Math.min(this.#firstAvailableAt, this.#availableAt(message));
  }

  /** All that has not expired, oldest first. */
  messages(): QueuedMessage[] {
    this.#expire();
    return [...this.#messages.values()];
  }

  receive(hideForMs: number, max: number): QueuedMessage[] {
    this.#expire();
    const now = this.#clock.now();
    const available: QueuedMessage[] = [];
    for (const message of this.#messages.values()) {
      if (this.#availableAt(message) <= now && available.push(message) === max) break;
    }
    return available.map((message) => {
      const hidden = { ...message, visibleAt: now + inWholeSeconds(hideForMs), receiveCount: message.receiveCount + 1 };
      const { group, origin } = hidden;
      if (group !== undefined)
        this.#received.set(group, (this.#received.get(group) ?? new Set<string>()).add(origin.sqsMessageId));
      this.#replace(hidden);
      return { ...hidden, payload: copyOf(hidden.payload) };
    });
  }

  nextVisibleAt(): number | undefined {
    if (this.#messages.size === 0) return undefined;
    this.#expire();
    const now = this.#clock.now();
    if (this.#firstAvailableAt === undefined) {
      let first = Infinity;
      for (const message of this.#messages.values()) {
        first = Math.min(first, this.#availableAt(message));
        if (first <= now) break;
      }
      this.#firstAvailableAt = first;
    }
    return this.#messages.size === 0 ? undefined : Math.max(this.#firstAvailableAt, now);
  }

  delete(receiptHandle: string): void {
    const message = this.#messageFor(receiptHandle);
    if (message) this.#remove(message);
  }

  reveal(receiptHandle: string, afterMs: number): void {
    const message = this.#messageFor(receiptHandle);
    if (message) this.#replace({ ...message, visibleAt: this.#clock.now() + inWholeSeconds(afterMs) });
  }

  /** In a group, no message can be received while any is in flight. */
  #availableAt({ group, visibleAt }: QueuedMessage): number {
    let at = visibleAt;
    if (group === undefined) return at;
    for (const id of this.#received.get(group) ?? []) at = Math.max(at, this.#messages.get(id)?.visibleAt ?? at);
    return at;
  }

  #expire(): void {
    const oldest = this.#clock.now() - SQS.maxRetentionMs;
    for (const message of this.#messages.values()) {
      if (message.origin.sentAt > oldest) break;
      this.#remove(message);
    }
  }

  #replace(message: QueuedMessage): void {
    this.#messages.set(message.origin.sqsMessageId, message);
    this.#firstAvailableAt = undefined;
  }

  #remove({ origin, group = '' }: QueuedMessage): void {
    this.#messages.delete(origin.sqsMessageId);
    this.#received.get(group)?.delete(origin.sqsMessageId);
    this.#firstAvailableAt = undefined;
  }

  #messageFor(receiptHandle: string): QueuedMessage | undefined {
    const message = this.#messages.get(receiptHandle.slice(receiptHandle.indexOf(' ') + 1));
    return message && receiptOf(message) === receiptHandle ? message : undefined;
  }
}

function copyOf({ body, attributes }: Payload): Payload {
  return {
    body,
    attributes: Object.fromEntries(Object.entries(attributes).map(([name, value]) => [name, { ...value }])),
  };
}
