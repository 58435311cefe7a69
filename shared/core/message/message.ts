import { createHash } from 'node:crypto';
import { InvalidInputError } from '../model/errors.ts';
import { LIMITS, SQS } from '../model/limits.ts';

/** An SQS message attribute as Lambda presents it. `binaryValue` is base64. */
export interface Attribute {
  readonly dataType: string;
  readonly stringValue?: string | undefined;
  readonly binaryValue?: string | undefined;
}

export type Attributes = Readonly<Record<string, Attribute>>;

/** What a sender wrote. */
export interface Payload {
  readonly body: string;
  readonly attributes: Attributes;
}

/** What SQS said about a message when it first arrived. */
export interface Origin {
  readonly sqsMessageId: string;
  readonly sender: string;
  readonly sentAt: number;
  /** FIFO only. */
  readonly sequence?: string | undefined;
  /** Its message group, on a standard queue only. */
  readonly group?: string | undefined;
  readonly traceHeader?: string | undefined;
}

/** A message as handlers and hooks see it. */
export interface Message extends Payload {
  /** The same on every attempt. Deduplicate outside effects with it. */
  readonly id: string;
  /** The IAM principal that first sent it, as SQS names it. */
  readonly sender: string;
  readonly sentAt: Date;
  readonly conversation?: string | undefined;
  /** Its `MessageGroupId` on a standard queue, where that names a tenant. */
  readonly group?: string | undefined;
  /** The `AWSTraceHeader` that it was first sent with. */
  readonly traceHeader?: string | undefined;
}

export function messageOf(id: string, payload: Payload, origin: Origin, conversation: string | undefined): Message {
  // The attributes are copied, so that a handler which changes them does not change what is stored.
  const attributes = Object.fromEntries(
    Object.entries(payload.attributes).map(([name, value]) => [name, { ...value }]),
  );
  const { sender, sentAt, group, traceHeader } = origin;
  return { id, body: payload.body, attributes, sender, sentAt: new Date(sentAt), conversation, group, traceHeader };
}

/** Attributes as people write them: plain values, or the full form. */
export type AttributeValues = Readonly<Record<string, string | number | Uint8Array | Attribute>>;

export function attributesFrom(values: AttributeValues = {}): Attributes {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, attributeFrom(value)]));
}

function attributeFrom(value: AttributeValues[string]): Attribute {
  if (typeof value === 'string') return { dataType: 'String', stringValue: value };
  if (typeof value === 'number') return { dataType: 'Number', stringValue: String(value) };
  if (value instanceof Uint8Array) return { dataType: 'Binary', binaryValue: Buffer.from(value).toString('base64') };
  return { ...value };
}

/** A payload's size as SQS counts it. */
export function sizeOf({ body, attributes }: Payload): number {
  let bytes = Buffer.byteLength(body);
  for (const [name, { dataType, stringValue = '', binaryValue = '' }] of Object.entries(attributes)) {
    bytes += Buffer.byteLength(name + dataType + stringValue) + Buffer.byteLength(binaryValue, 'base64');
  }
  return bytes;
}

const REFUSED_BY_SQS = /[^\t\n\r\x20-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/u;
const ATTRIBUTE_NAME = /^(?!aws\.|amazon\.|\.|.*\.\.|.*\.$)[\w.-]{1,256}$/i;

/** Why SQS would refuse this payload, if it would. The text never quotes the payload. */
export function whyUnsendable(payload: Payload): string | undefined {
  const attributes = Object.entries(payload.attributes);
  const bytes = sizeOf(payload);
  if (payload.body === '') return 'its body is empty';
  if (bytes > SQS.maxBytes) return `it has ${bytes} bytes, and the limit is ${SQS.maxBytes}`;
  if (attributes.length > SQS.maxAttributes) {
    return `it has ${attributes.length} attributes, ours included, and the limit is ${SQS.maxAttributes}`;
  }
  if (REFUSED_BY_SQS.test(payload.body)) return 'its body has a character that SQS forbids, such as NUL';
  for (const [name, { dataType, stringValue = '', binaryValue }] of attributes) {
    const label = `its attribute ${JSON.stringify(name.slice(0, 80))}`;
    if (!ATTRIBUTE_NAME.test(name)) return `${label} has a name that SQS forbids`;
    if (!/^(String|Number|Binary)(\.|$)/.test(dataType)) return `${label} is not a String, Number or Binary`;
    if (!(dataType.startsWith('Binary') ? binaryValue : stringValue)) return `${label} is empty`;
    if (dataType.startsWith('Number') && !Number.isFinite(Number(stringValue))) return `${label} is not a number`;
    if (REFUSED_BY_SQS.test(stringValue)) return `${label} has a character that SQS forbids`;
  }
  return undefined;
}

export const isMessageId = (id: unknown): id is string =>
  typeof id === 'string' && id !== '' && id.length <= LIMITS.idLength && !REFUSED_BY_SQS.test(id);

export const ID_RULE = `a string of 1 to ${LIMITS.idLength} characters, with no control characters`;

/** A handle is a `MessageGroupId`, so SQS's rule for those applies. */
export function checkHandle(handle: string, what = 'A conversation handle'): void {
  if (typeof handle !== 'string' || !/^[!-~]{1,128}$/.test(handle)) {
    throw new InvalidInputError(`${what} must be 1 to 128 ASCII letters, digits or punctuation marks, with no spaces.`);
  }
}

/** 128 bits of SHA-256, in characters that SQS accepts anywhere. */
export const digestOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 32);
