import { UnplayableError } from '../model/errors.ts';
import type { ConversationError } from '../model/events.ts';
import type { MessageRecord, Ticket } from '../model/items.ts';
import { type Fields, isFields, parseFields } from '../model/json.ts';
import { whyRounded } from '../model/json-text.ts';
import { ID_RULE, isMessageId, type Payload, whyUnsendable } from './message.ts';

/** The name of our one message attribute, and the first key of every body that we write. */
export const MARK = 'sqs-antidote';
const QUOTED_MARK = JSON.stringify(MARK);
const MARKED_START = `{${QUOTED_MARK}:`;
const FORMAT = 1;

/** The content of our message attribute. Tickets and end notices need it, so that no body can pass for one. */
export interface Header {
  readonly id?: string | undefined;
  /** The player's `idempotencyKey`, if it has one, overrides `id`. */
  readonly provisional?: boolean | undefined;
  /** On a dead-queue copy, the id of its record. */
  readonly copyOf?: string | undefined;
  readonly kind?: 'ticket' | 'end' | undefined;
  /** The application that wants the conversation's replies. */
  readonly from?: string | undefined;
  /** How many `tx.send` calls lie between this message and one from outside. */
  readonly depth?: number | undefined;
  /** It is a timer, and must not be played before this time. */
  readonly notBefore?: number | undefined;
}

export type Call =
  { readonly method: string; readonly args?: unknown } | { readonly set: string; readonly value?: unknown };

/** The calls made on one recorder. */
export interface Envelope {
  readonly id: string;
  readonly component: string;
  readonly calls: readonly Call[];
}

/** Tells an application that a conversation has ended. */
export interface EndNotice {
  readonly conversation: string;
  readonly error?: ConversationError | undefined;
  readonly cleanup?: boolean | undefined;
}

/** Goes to the dead queue in place of a message that would break SQS's limits once our attribute is added. */
export interface Pointer {
  readonly id: string;
  readonly digest: string;
}

export type Content =
  /** `component` is the one that the player's route gives it. */
  | { readonly type: 'plain'; readonly component?: string | undefined }
  | { readonly type: 'calls'; readonly envelope: Envelope }
  | { readonly type: 'end'; readonly notice: EndNotice }
  | { readonly type: 'ticket'; readonly ticket: Ticket }
  | { readonly type: 'pointer'; readonly pointer: Pointer }
  | { readonly type: 'undecodable'; readonly error: UnplayableError };

const textOf = (value: unknown) => (typeof value === 'string' ? value : undefined);

/** JSON leaves U+FFFE and U+FFFF as they are, and SQS refuses both. */
export const marked = (fields: object): string =>
  JSON.stringify({ [MARK]: FORMAT, ...fields }).replace(/[\uFFFE\uFFFF]/g, (c) => `\\u${c.charCodeAt(0).toString(16)}`);

function parseMarked(text: string | undefined): Fields | undefined {
  // Most bodies are not ours, and need not be parsed to see it.
  const fields = text?.includes(QUOTED_MARK) ? parseFields(text) : undefined;
  return fields && MARK in fields ? fields : undefined;
}

export function headerOf({ attributes }: Payload): Header {
  if (!(MARK in attributes)) return {};
  const { id, provisional, copyOf, kind, from, depth, notBefore } = parseMarked(attributes[MARK]?.stringValue) ?? {};
  return {
    id: isMessageId(id) ? id : undefined,
    provisional: provisional === true || undefined,
    copyOf: isMessageId(copyOf) ? copyOf : undefined,
    kind: kind === 'ticket' || kind === 'end' ? kind : undefined,
    from: textOf(from)?.slice(0, 80),
    notBefore: Number.isSafeInteger(notBefore) ? Number(notBefore) : undefined,
    depth: typeof depth === 'number' && depth > 0 ? depth : undefined,
  };
}

export function withHeader({ body, attributes }: Payload, header: Header): Payload {
  return { body, attributes: { ...attributes, [MARK]: { dataType: 'String', stringValue: marked(header) } } };
}

export const ticketPayload = ({ id, conversation, circuit, ticketId }: Ticket): Payload =>
  withHeader(
    { body: marked({ ticket: { id, conversation, circuit, turn: ticketId } }), attributes: {} },
    { kind: 'ticket' },
  );

export const noticePayload = (end: EndNotice, header: Header): Payload =>
  withHeader({ body: marked({ end }), attributes: {} }, { ...header, kind: 'end' });

/** The real body where it fits beside our header, and otherwise a pointer to the record. */
export function deadCopy({ id, payload: { digest } }: MessageRecord, payload: Payload): Payload {
  const copy = withHeader(payload, { ...headerOf(payload), copyOf: id });
  if (!whyUnsendable(copy)) return copy;
  const note = 'This message does not fit here. Read it with: sqs-antidote show';
  return withHeader({ body: marked({ pointer: { id, digest }, note }), attributes: {} }, { copyOf: id });
}

export function contentOf(payload: Payload): Content {
  // Some producers' encoders put a byte-order mark in front, which `JSON.parse` refuses and this removes.
  const body = payload.body.trimStart();
  const fields = parseMarked(body);
  if (!fields) {
    return body.startsWith(MARKED_START) ? undecodable('it is not valid JSON') : { type: 'plain' };
  }
  if (fields[MARK] !== FORMAT) return undecodable(`its format version is not the number ${FORMAT}`);

  const { kind } = headerOf(payload);
  const { ticket, end, pointer } = fields;
  if (kind === 'ticket' && isFields(ticket)) return ticketIn(ticket);
  if (kind === 'end' && isFields(end)) return noticeIn(end);
  if (isFields(pointer) && isMessageId(pointer.id) && typeof pointer.digest === 'string') {
    return { type: 'pointer', pointer: { id: pointer.id, digest: pointer.digest } };
  }
  const problem = whyRounded(body);
  return problem ? undecodable(problem) : envelopeIn(fields);
}

function ticketIn({ id, conversation, circuit, turn: ticketId }: Fields): Content {
  const ticket = {
    id: isMessageId(id) ? id : undefined,
    conversation: isMessageId(conversation) ? conversation : undefined,
    circuit: isMessageId(circuit) ? circuit : undefined,
    ticketId: textOf(ticketId) ?? '',
  };
  return { type: 'ticket', ticket };
}

function noticeIn({ conversation, error, cleanup }: Fields): Content {
  if (typeof conversation !== 'string') return undecodable('its end notice names no conversation');
  if (error === undefined) return { type: 'end', notice: { conversation, cleanup: cleanup === true } };
  if (!isFields(error) || typeof error.code !== 'number' || typeof error.description !== 'string') {
    return undecodable("its end notice's error needs a code and a description");
  }
  return { type: 'end', notice: { conversation, error: { code: error.code, description: error.description } } };
}

function envelopeIn({ id, component, calls }: Fields): Content {
  if (!isMessageId(id)) return undecodable(`its id is not ${ID_RULE}`);
  if (!isMessageId(component)) return undecodable('it names no component');
  if (!Array.isArray(calls) || calls.length === 0 || !calls.every(isCall)) {
    return undecodable('its calls are not a list of method calls and property assignments');
  }
  return { type: 'calls', envelope: { id, component, calls } };
}

const isCall = (call: unknown): call is Call =>
  isFields(call) && typeof ('method' in call ? call.method : call.set) === 'string';

const undecodable = (why: string): Content => ({
  type: 'undecodable',
  error: new UnplayableError(`The message is marked as an sqs-antidote envelope, but ${why}.`),
});
