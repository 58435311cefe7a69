// Messages as AWS's tools write them: the output of `aws sqs receive-message`, and a Lambda's SQS event.
import { isFields } from '../../shared/operator/browser.ts';

type Fields = Readonly<Record<string, unknown>>;

/** The same message in the fields of our own format, which are still to be checked. */
export interface Received {
  readonly message: { readonly body: unknown; readonly attributes: unknown };
  readonly received: { readonly messageId: string; readonly group: string | undefined };
}

/** The messages in a value, or nothing if it is not in one of these formats. One message may also come alone. */
export function receivedIn(value: unknown): Received[] | undefined {
  if (!isFields(value)) return undefined;
  const list = value.Messages ?? value.Records ?? [value];
  if (!Array.isArray(list) || (list.length === 0 && Object.keys(value).length > 1)) return undefined;
  const messages = list.map((one) => (isFields(one) ? (fromApi(one) ?? fromLambda(one)) : undefined));
  return messages.every((one) => one !== undefined) ? messages : undefined;
}

function fromApi({ MessageId, Body, Attributes, MessageAttributes }: Fields): Received | undefined {
  if (typeof MessageId !== 'string' || Body === undefined) return undefined;
  const attributes = mapped(MessageAttributes, (one) => attributeOf(one.DataType, one.StringValue, one.BinaryValue));
  return { message: { body: Body, attributes }, received: { messageId: MessageId, group: groupIn(Attributes) } };
}

function fromLambda(record: Fields): Received | undefined {
  const { messageId, body, receiptHandle, eventSource } = record;
  if (typeof messageId !== 'string' || (receiptHandle === undefined && eventSource !== 'aws:sqs')) return undefined;
  const attributes = mapped(record.messageAttributes, (one) =>
    attributeOf(one.dataType, one.stringValue, one.binaryValue),
  );
  return { message: { body, attributes }, received: { messageId, group: groupIn(record.attributes) } };
}

/** Lambda writes null for the value that an attribute does not have. */
const attributeOf = (dataType: unknown, stringValue: unknown, binaryValue: unknown) => ({
  dataType,
  stringValue: stringValue ?? undefined,
  binaryValue: binaryValue ?? undefined,
});

function mapped(attributes: unknown, convert: (attribute: Fields) => unknown): unknown {
  if (!isFields(attributes) || Array.isArray(attributes)) return attributes;
  return Object.fromEntries(
    Object.entries(attributes).map(([name, one]) => [name, isFields(one) ? convert(one) : one]),
  );
}

const groupIn = (system: unknown) =>
  isFields(system) && typeof system.MessageGroupId === 'string' ? system.MessageGroupId : undefined;
