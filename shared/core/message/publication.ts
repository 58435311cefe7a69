import { InvalidInputError } from '../model/errors.ts';
import type { Destination } from '../model/items.ts';
import { parseFields } from '../model/json.ts';
import { SQS } from '../model/limits.ts';
import { weightOf } from '../table/values.ts';
import type { Message, Payload } from './message.ts';
import { checkHandle, digestOf } from './message.ts';
import { MARK, marked } from './wire.ts';

/** An entry of EventBridge's `PutEvents`. */
export interface BusEvent {
  /** @default the account's default bus */
  readonly EventBusName?: string | undefined;
  readonly Source: string | undefined;
  readonly DetailType: string | undefined;
  readonly Detail: string | undefined;
  readonly Resources?: readonly string[] | undefined;
  readonly Time?: Date | undefined;
  readonly TraceHeader?: string | undefined;
}

export interface TopicAttribute {
  readonly DataType: string | undefined;
  readonly StringValue?: string | undefined;
  readonly BinaryValue?: Uint8Array | undefined;
}

/** The input of SNS's `Publish`. */
export interface TopicMessage {
  readonly TopicArn: string | undefined;
  readonly Message: string | undefined;
  readonly Subject?: string | undefined;
  readonly MessageStructure?: string | undefined;
  readonly MessageAttributes?: Readonly<Record<string, TopicAttribute>> | undefined;
  /** On a FIFO topic, by default the current conversation, or else one group for each handled message. */
  readonly MessageGroupId?: string | undefined;
  readonly MessageDeduplicationId?: string | undefined;
}

export type Publication = BusEvent | TopicMessage;

export type Service = NonNullable<Destination['service']>;

/** For one entry, and for all of one call's together. */
export const PUBLISH_BYTES: Readonly<Record<Service, number>> = { events: 1_000_000 - 1, sns: 256 * 1024 };

/** Before a published event's id, in its `resources`. An event has no other field for it, and its detail is the user's. */
export const ID_RESOURCE = `${MARK}:`;

/** What a publication inherits from the message whose handler makes it. */
export interface PublicationInputs {
  readonly id: string;
  readonly depth: number;
  readonly message: Message;
}

/** Checks a publication and gives it its id. It is kept as JSON, which is how it waits in an outbox. */
export function outgoingFor(
  publication: Publication,
  inputs: PublicationInputs,
): { to: Destination; payload: Payload } {
  const { to, entry } = 'TopicArn' in publication ? forTopic(publication, inputs) : forBus(publication, inputs);
  const body = JSON.stringify(entry);
  const bytes = publishedBytesOf(publicationIn(body));
  const limit = PUBLISH_BYTES[to.service];
  if (bytes > limit)
    throw new InvalidInputError(`tx.publish was given ${bytes} bytes, its id included, and the limit is ${limit}.`);
  return { to, payload: { body, attributes: {} } };
}

function forBus(event: BusEvent, { id, message }: PublicationInputs) {
  const {
    EventBusName = 'default',
    Source,
    DetailType,
    Detail,
    Resources = [],
    Time,
    TraceHeader = message.traceHeader,
  } = event;
  if (!Source || !DetailType) throw new InvalidInputError('tx.publish needs a Source and a DetailType, or a TopicArn.');
  if (typeof Detail !== 'string' || !parseFields(Detail) || !Detail.trimStart().startsWith('{')) {
    throw new InvalidInputError("An event's Detail must be the text of a JSON object. Use JSON.stringify.");
  }
  const entry = {
    EventBusName,
    Source,
    DetailType,
    Detail,
    Resources: [...Resources, ID_RESOURCE + id],
    Time,
    TraceHeader,
  };
  return { to: { service: 'events', queueUrl: EventBusName } as const, entry };
}

function forTopic(given: TopicMessage, { id, depth, message }: PublicationInputs) {
  const { TopicArn, Message, Subject, MessageStructure } = given;
  if (!TopicArn || typeof Message !== 'string' || Message === '')
    throw new InvalidInputError('tx.publish needs a TopicArn and a Message.');
  const isFifo = TopicArn.endsWith('.fifo');
  const {
    MessageGroupId = isFifo ? (message.conversation ?? digestOf(message.id)) : undefined,
    MessageDeduplicationId = isFifo ? id : undefined,
  } = given;
  if (MessageGroupId !== undefined) checkHandle(MessageGroupId, 'A MessageGroupId');

  const own = Object.entries(given.MessageAttributes ?? {}).map(([name, { DataType, StringValue, BinaryValue }]) => [
    name,
    { DataType, StringValue, BinaryValue: BinaryValue && Buffer.from(BinaryValue).toString('base64') },
  ]);
  // With raw delivery, SNS drops a message that has more attributes than SQS takes.
  if (own.length >= SQS.maxAttributes)
    throw new InvalidInputError(
      `A published message can have ${SQS.maxAttributes - 1} attributes, since its id takes one.`,
    );
  const text = (StringValue: string) => ({ DataType: 'String', StringValue });
  const traceparent = own.length + 1 < SQS.maxAttributes ? message.attributes.traceparent?.stringValue : undefined;
  const MessageAttributes = {
    ...(traceparent && { traceparent: text(traceparent) }),
    ...Object.fromEntries(own),
    [MARK]: text(marked({ id, depth })),
  };

  const entry = {
    TopicArn,
    Message,
    Subject,
    MessageStructure,
    MessageAttributes,
    MessageGroupId,
    MessageDeduplicationId,
  };
  return {
    to: { service: 'sns', queueUrl: TopicArn, conversation: isFifo ? MessageGroupId : undefined } as const,
    entry,
  };
}

/** The publication that an outgoing message's body holds. */
export function publicationIn(body: string): Publication {
  return JSON.parse(body, (name, value) => {
    if (name === 'Time' && typeof value === 'string') return new Date(value);
    return name === 'BinaryValue' && typeof value === 'string' ? Buffer.from(value, 'base64') : value;
  });
}

/** A little more than either service counts, since names and routing are counted too. */
export const publishedBytesOf = (publication: Publication): number => weightOf(publication);
