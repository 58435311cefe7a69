import type { Attribute } from '../core/message/message.ts';
import { InvalidInputError } from '../core/model/errors.ts';
import { RETRY_QUEUES, type RungOrDead } from '../core/model/settings.ts';
import type { Delivery, Queue } from '../ports.ts';
import type { Deployment } from './deployment.ts';

/** The part of Lambda's SQS event that we use. `SQSEvent` from `@types/aws-lambda` fits it. */
export interface SqsEvent {
  readonly Records: readonly SqsRecord[];
}

export interface SqsRecord extends SqsMessage {
  readonly eventSourceARN: string;
}

export interface SqsMessage {
  readonly messageId: string;
  readonly receiptHandle: string;
  readonly body: string;
  readonly attributes: {
    readonly ApproximateReceiveCount?: string | undefined;
    readonly SentTimestamp?: string | undefined;
    readonly SenderId?: string | undefined;
    readonly SequenceNumber?: string | undefined;
    readonly MessageGroupId?: string | undefined;
    readonly AWSTraceHeader?: string | undefined;
  };
  readonly messageAttributes?: Readonly<Record<string, SqsAttribute>> | null | undefined;
}

interface SqsAttribute {
  readonly dataType: string;
  readonly stringValue?: string | null | undefined;
  readonly binaryValue?: string | null | undefined;
}

/** One delivery for each record, in the event's order. */
export function deliveriesOf(event: SqsEvent, { queues }: Pick<Deployment, 'queues'>): Delivery[] {
  if (!Array.isArray(event?.Records) || !event.Records.every((record) => record?.eventSourceARN && record.attributes)) {
    throw new InvalidInputError(
      'The player takes only SQS events, so answer others, such as a warm-up ping, before it.',
    );
  }
  if (event.Records.some(({ body }) => typeof body !== 'string')) {
    throw new InvalidInputError(
      "A record's body is no longer text, so remove the middleware that parses it before the player.",
    );
  }
  return event.Records.map((record) => deliveryOf(record, rungOrDeadOf(record.eventSourceARN, queues)));
}

function rungOrDeadOf(arn: string, urls: Deployment['queues']): RungOrDead {
  const path = `/${arn.slice(arn.lastIndexOf(':') + 1)}`;
  return RETRY_QUEUES.find((queue) => urls[queue]?.endsWith(path)) ?? (urls.dead.endsWith(path) ? 'dead' : 'input');
}

export function deliveryOf(message: SqsMessage, queue: Queue): Delivery {
  const system = message.attributes;
  const attributes = Object.entries(message.messageAttributes ?? {});
  return {
    queue,
    receiptHandle: message.receiptHandle,
    payload: {
      body: message.body,
      attributes: Object.fromEntries(attributes.map(([name, attribute]) => [name, attributeOf(attribute)])),
    },
    origin: {
      sqsMessageId: message.messageId,
      sender: system.SenderId ?? '',
      sentAt: Number(system.SentTimestamp ?? Date.now()),
      sequence: system.SequenceNumber,
      group: system.SequenceNumber === undefined ? system.MessageGroupId : undefined,
      traceHeader: system.AWSTraceHeader,
    },
    group: system.MessageGroupId,
    receiveCount: Number(system.ApproximateReceiveCount ?? 1),
  };
}

// Lambda adds nulls and empty lists, which would be stored and which SQS would not take back.
const attributeOf = ({ dataType, stringValue, binaryValue }: SqsAttribute): Attribute =>
  dataType.startsWith('Binary')
    ? { dataType, binaryValue: binaryValue ?? '' }
    : { dataType, stringValue: stringValue ?? '' };
