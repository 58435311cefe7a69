import type { Publication, Service } from '../core/message/publication.ts';
import { PUBLISH_BYTES, publishedBytesOf } from '../core/message/publication.ts';
import { SQS } from '../core/model/limits.ts';
import type { Publisher, SendResult } from '../ports.ts';
import { allRefused, sent } from './send-results.ts';

export class MemoryPublisher implements Publisher {
  /** Everything published, in order and with its repeats. */
  readonly published: Publication[] = [];
  /** Buses and topics that refuse everything, as one does that the player has no grant for. */
  readonly refusing = new Set<string>();

  async publish(service: Service, target: string, entries: readonly Publication[]): Promise<SendResult[]> {
    const bytes = entries.reduce((sum, entry) => sum + publishedBytesOf(entry), 0);
    if (this.refusing.has(target))
      return allRefused(entries, 'AccessDeniedException', `The player may not publish to ${target}.`);
    if (entries.length > SQS.maxBatch || bytes > PUBLISH_BYTES[service]) {
      return allRefused(entries, 'ValidationException', 'The call has too many entries, or too many bytes.');
    }
    this.published.push(...entries);
    return entries.map(sent);
  }
}
