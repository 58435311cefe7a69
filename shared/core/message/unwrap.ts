import { type Fields, isFields, parseFields } from '../model/json.ts';
import { memberText } from '../model/json-text.ts';
import type { Attributes, Message } from './message.ts';
import { ID_RESOURCE } from './publication.ts';
import { headerOf } from './wire.ts';

/** What a publisher sent, and the SNS topic or EventBridge rule that it came through. */
export interface Unwrapped {
  /** The publisher's text. For an event, its `detail`, character for character. */
  readonly body: string;
  /** The id that the first service gave it. A duplicate delivery has the same one, so it suits `idempotencyKey`. */
  readonly id: string;
  readonly attributes: Attributes;
  /** Present when it came through a topic. */
  readonly sns?: { readonly topicArn: string; readonly subject: string | undefined };
  /** Present when it came through a rule. */
  readonly event?: { readonly source: string; readonly detailType: string; readonly time: string };
}

/**
 * Takes a message out of the JSON that SNS or EventBridge put around it, or both for a rule that targets a topic.
 * Any other message comes back as it is. Whoever may send to the queue can imitate either wrapping.
 */
export function unwrap({ id, body, attributes }: Pick<Message, 'id' | 'body' | 'attributes'>): Unwrapped {
  return outOfEvent(outOfNotification({ id, body, attributes }));
}

function outOfNotification(message: Unwrapped): Unwrapped {
  const { Type, TopicArn, MessageId, Message, Subject, MessageAttributes } = fieldsIfHas('TopicArn', message);
  if (Type !== 'Notification' || !isText(TopicArn) || !isText(MessageId) || !isText(Message)) return message;
  const sns = { topicArn: TopicArn, subject: isText(Subject) ? Subject : undefined };
  const attributes = attributesIn(isFields(MessageAttributes) ? MessageAttributes : {});
  // What `tx.publish` sends twice gets two ids from SNS, and has one of ours.
  return { id: headerOf({ body: Message, attributes }).id ?? MessageId, body: Message, attributes, sns };
}

function attributesIn(published: Fields): Attributes {
  const entries = Object.entries(published).flatMap(([name, attribute]) => {
    const { Type, Value } = isFields(attribute) ? attribute : ({} as Fields);
    if (!isText(Type) || !isText(Value)) return [];
    return [
      [name, Type === 'Binary' ? { dataType: Type, binaryValue: Value } : { dataType: Type, stringValue: Value }],
    ];
  });
  return Object.fromEntries(entries);
}

function outOfEvent(message: Unwrapped): Unwrapped {
  const { id, source, time, detail, resources, 'detail-type': detailType } = fieldsIfHas('detail-type', message);
  if (!isText(id) || !isText(source) || !isText(time) || !isText(detailType)) return message;
  // EventBridge Scheduler sends its detail as a string.
  const body = isText(detail) ? detail : isFields(detail) ? memberText(message.body, 'detail') : undefined;
  const ours = Array.isArray(resources) && resources.find((name) => isText(name) && name.startsWith(ID_RESOURCE));
  return body === undefined
    ? message
    : { ...message, id: ours ? ours.slice(ID_RESOURCE.length) : id, body, event: { source, detailType, time } };
}

/** Most bodies are not wrapped, and need not be parsed to see it. */
const fieldsIfHas = (key: string, { body }: Unwrapped): Fields =>
  (body.includes(`"${key}"`) && parseFields(body)) || {};

const isText = (value: unknown): value is string => typeof value === 'string';
