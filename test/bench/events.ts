import { createHash, randomBytes, randomInt, randomUUID } from 'node:crypto';
import type { SQSEvent, SQSRecord } from 'aws-lambda';
import { REGION } from '../../infra/local/environment.ts';
import type { Payload } from '../../shared/core/message/message.ts';
import type { Order } from './handlers/order.ts';

export const times = <T>(length: number, make: (index: number) => T): T[] =>
  Array.from({ length }, (_, index) => make(index));

const noise = (length: number) => randomBytes(length).toString('base64').slice(0, length);

/** The JSON of a new order, of exactly so many bytes. */
export function orderBody(action: Order['action'], bytes = 300, customer = noise(12)): string {
  const order: Order = { orderId: randomUUID(), action, customer, cents: randomInt(100_000), note: '' };
  return JSON.stringify({ ...order, note: noise(bytes - JSON.stringify(order).length) });
}

let sequence = 18_849_496_460_467_696_128n;

/** A first delivery, with every field that Lambda sends. */
export function recordOf(
  queueUrl: string,
  { body, attributes = {} }: Partial<Payload> & { body: string },
  group?: string,
) {
  const now = String(Date.now());
  const fifo = group !== undefined && {
    SequenceNumber: String(++sequence),
    MessageGroupId: group,
    MessageDeduplicationId: randomUUID(),
  };
  return {
    messageId: randomUUID(),
    receiptHandle: noise(fifo ? 300 : 412),
    body,
    attributes: {
      ApproximateReceiveCount: '1',
      SentTimestamp: now,
      SenderId: 'AROAEXAMPLEEXAMPLE123:producer',
      ApproximateFirstReceiveTimestamp: now,
      ...fifo,
    },
    messageAttributes: attributes,
    md5OfBody: createHash('md5').update(body).digest('hex'),
    eventSource: 'aws:sqs',
    eventSourceARN: `arn:aws:sqs:${REGION}:000000000000:${queueUrl.split('/').at(-1)}`,
    awsRegion: REGION,
  } satisfies SQSRecord;
}

export interface BatchShape {
  readonly size: number;
  /** How many conversations the messages are dealt out to. Absent on a standard queue. */
  readonly groups?: number | undefined;
  /** @default "put" */
  readonly action?: Order['action'] | undefined;
  /** @default 300 */
  readonly bytes?: number | undefined;
}

export function batchOf(queueUrl: string, { size, groups, action = 'put', bytes }: BatchShape): SQSEvent {
  const groupOf = (index: number) => (groups ? `customer-${index % groups}` : undefined);
  const customer = action === 'rewrite' || action === 'add' ? noise(12) : undefined;
  return {
    Records: times(size, (index) => recordOf(queueUrl, { body: orderBody(action, bytes, customer) }, groupOf(index))),
  };
}
