import type { Announcement } from '../core/model/events.ts';
import { EVENTBRIDGE } from '../core/model/limits.ts';
import type { Bus, SendResult } from '../ports.ts';
import { allRefused, sent } from './send-results.ts';

/** EventBridge takes less than 1 MB in one call. */
const MAX_BYTES = 1_000_000;

export class MemoryBus implements Bus {
  /** Everything published, in order and with its repeats. */
  readonly events: Announcement[] = [];

  async publish(events: readonly Announcement[]): Promise<SendResult[]> {
    const json = JSON.stringify(events);
    if (events.length > EVENTBRIDGE.maxBatch || Buffer.byteLength(json) >= MAX_BYTES) {
      const message = `A call takes up to ${EVENTBRIDGE.maxBatch} events, of less than ${MAX_BYTES} bytes in all.`;
      return allRefused(events, 'ValidationException', message);
    }
    this.events.push(...JSON.parse(json));
    return events.map(sent);
  }
}
