import { sizeOf } from '../core/message/message.ts';
import type { Publication, Service } from '../core/message/publication.ts';
import { PUBLISH_BYTES, publicationIn, publishedBytesOf } from '../core/message/publication.ts';
import { chunked, chunkedByBytes } from '../core/model/chunked.ts';
import type { Announcement } from '../core/model/events.ts';
import { parseFields } from '../core/model/json.ts';
import { EVENTBRIDGE, SQS } from '../core/model/limits.ts';
import { reasonFor } from '../core/model/reason.ts';
import type { Ports, Queue, SendEntry, SendResult } from '../ports.ts';
import { gather, type Request, soon } from './gather.ts';
import { backoff, mayRetry, type Timing } from './retries.ts';

/** Sends messages in as few SQS calls as its limits allow, and retries the entries that fail. */
export function messageSender(
  ports: Timing & Pick<Ports, 'queues'>,
): (queue: Queue, entry: SendEntry) => Promise<SendResult> {
  const senders = new Map<string, (entry: SendEntry) => Promise<SendResult>>();
  return (queue, entry) => {
    const name = typeof queue === 'object' ? queue.url : String(queue);
    const sender = senders.get(name) ?? batching(ports, intoSqsBatches, (entries) => ports.queues.send(queue, entries));
    senders.set(name, sender);
    return sender(entry);
  };
}

/** The same for events. Ours are a few kilobytes at most, so only their number limits a call. */
export function eventSender(ports: Timing & Pick<Ports, 'bus'>): (event: Announcement) => Promise<SendResult> {
  return batching<Announcement>(
    ports,
    (requests) => chunked(requests, EVENTBRIDGE.maxBatch),
    (events) => ports.bus.publish(events),
  );
}

/** The same for what handlers publish. `body` is the entry as its outbox holds it. */
export function publisher(
  ports: Timing & Pick<Ports, 'publisher'>,
): (service: Service, target: string, body: string) => Promise<SendResult> {
  const senders = new Map<string, (entry: Publication) => Promise<SendResult>>();
  return async (service, target, body) => {
    if (!parseFields(body))
      return {
        status: 'refused',
        reason: { name: 'InvalidInputError', message: 'Its body has been edited, and is no longer JSON.' },
      };
    const sender =
      senders.get(target) ??
      batching<Publication>(
        ports,
        (requests) => intoBatches(requests, ({ input }) => publishedBytesOf(input), PUBLISH_BYTES[service]),
        (entries) => ports.publisher.publish(service, target, entries),
      );
    senders.set(target, sender);
    return sender(publicationIn(body));
  };
}

function batching<Entry>(
  ports: Timing,
  split: (requests: Request<Entry, SendResult>[]) => Request<Entry, SendResult>[][],
  call: (entries: Entry[]) => Promise<SendResult[]>,
): (entry: Entry) => Promise<SendResult> {
  const serve = async (batch: Request<Entry, SendResult>[]) => {
    const results = await resultsOf(
      batch.map(({ input }) => input),
      call,
      ports,
    );
    for (const [index, result] of results.entries()) batch[index]?.resolve(result);
  };
  return gather(soon(ports.clock), async (requests) => void (await Promise.all(split(requests).map(serve))));
}

/** Makes one batch call, and then more with only the entries that failed. */
async function resultsOf<Entry>(
  entries: Entry[],
  call: (entries: Entry[]) => Promise<SendResult[]>,
  ports: Timing,
  tries = 1,
): Promise<SendResult[]> {
  const results = await call(entries).catch((error: unknown) =>
    entries.map((): SendResult => ({ status: 'failed', reason: reasonFor(error) })),
  );
  // One bad entry can get a whole call refused, so each is sent alone to let the good ones through.
  if (entries.length > 1 && results.every(({ status }) => status === 'refused')) {
    return (await Promise.all(entries.map((entry) => resultsOf([entry], call, ports, tries)))).flat();
  }
  const failed = entries.filter((_, index) => results[index]?.status === 'failed');
  if (failed.length === 0 || !mayRetry(ports, tries)) return results;
  await backoff(ports, tries);
  const retried = await resultsOf(failed, call, ports, tries + 1);
  return results.map((result) => (result.status === 'failed' ? (retried.shift() ?? result) : result));
}

const intoSqsBatches = <R extends { input: SendEntry }>(requests: R[]) =>
  intoBatches(requests, ({ input }) => sizeOf(input.payload), SQS.maxBytes);

/** SQS, SNS and EventBridge each take ten entries in a call. */
const intoBatches = <R>(requests: R[], bytesOf: (request: R) => number, maxBytes: number) =>
  chunkedByBytes(requests, bytesOf, maxBytes, SQS.maxBatch);
