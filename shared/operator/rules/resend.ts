import { isDeepStrictEqual } from 'node:util';
import { defaultFingerprintOf } from '../../core/message/arrival.ts';
import {
  type AttributeValues,
  attributesFrom,
  checkHandle,
  digestOf,
  ID_RULE,
  isMessageId,
  type Payload,
  whyUnsendable,
} from '../../core/message/message.ts';
import { conversationsNeedFifo } from '../../core/message/outgoing.ts';
import { contentOf, headerOf, MARK, marked, withHeader } from '../../core/message/wire.ts';
import { InvalidInputError, OrderRefusedError } from '../../core/model/errors.ts';
import type { MessageItem, OnceStep, Receipt } from '../../core/model/items.ts';

/** A message as an operator writes it, or as `export` did. */
export interface Draft {
  readonly body: string;
  readonly attributes?: AttributeValues | undefined;
  readonly id?: string | undefined;
  readonly conversation?: string | undefined;
  /** From an export. It shows that a draft with another body is a correction of that message. */
  readonly digest?: string | undefined;
  /** From an export. With it, `send` skips a message that has died or that somebody has changed since. */
  readonly revision?: string | undefined;
  /** From an export. An application that does not know the id takes them over, and does not run finished ones again. */
  readonly steps?: readonly OnceStep[] | undefined;
  /** From the export of a scheduled message. It does not play before then. */
  readonly dueAt?: number | undefined;
  /** From the export of a message that a handler sent or published. */
  readonly destination?: { readonly type: string; readonly to?: string | undefined } | undefined;
}

/** A draft, with what SQS said about it if it was received from a queue. */
export interface ReceivedDraft extends Draft {
  readonly received?: { readonly messageId: string; readonly group?: string | undefined } | undefined;
}

/** Gives a received message the id and the conversation that a player would have given it. */
export function identified({ received, ...draft }: ReceivedDraft, fifo: boolean): Draft {
  if (!received) return draft;
  const payload = payloadOf(draft);
  const { type } = contentOf(payload);
  if (type === 'ticket' || type === 'pointer') {
    throw new InvalidInputError(`It is only a ${type} that names a record. Use replay, or export.`);
  }
  const id = draft.id ?? headerOf(payload).copyOf ?? givenIdOf(draft) ?? received.messageId;
  // A standard queue's message can have a group too, which is no conversation.
  return { ...draft, id, conversation: draft.conversation ?? (fifo ? received.group : undefined) };
}

/** The body of an exported publication is an entry for a bus or a topic, which no handler could play. */
export function refuseIfPublication({ destination }: Draft): void {
  if (!destination || destination.type === 'queue') return;
  throw new OrderRefusedError(
    `It is a publication to ${destination.to}. Only the application that holds it can replay it, under its id.`,
  );
}

/** Why a message cannot be sent under an id, if so. SQS would give it a new id each time, so it could commit twice. */
export function whyNoRoomForId(draft: Draft, id: string): string | undefined {
  if (givenIdOf(underId(draft, id, false)) === id) return undefined;
  return 'It is too full to carry its id in one more attribute, so sending it twice would commit it twice. Remove an attribute, shorten it, or accept that with --new-ids.';
}

export const payloadOf = ({ body, attributes }: Draft): Payload => ({ body, attributes: attributesFrom(attributes) });

export function checkDraft(draft: Draft, fifo: boolean): void {
  const { id, conversation } = draft;
  if (id !== undefined && !isMessageId(id)) throw new InvalidInputError(`A message id must be ${ID_RULE}.`);
  if (conversation !== undefined && !fifo) throw conversationsNeedFifo();
  if (conversation !== undefined) checkHandle(conversation);
  const problem = whyUnsendable(payloadOf(draft));
  if (problem) throw new InvalidInputError(`SQS would refuse this message: ${problem}.`);
}

/** The id that a draft brings with it, if any. */
export function givenIdOf(draft: Draft): string | undefined {
  if (draft.id !== undefined) return draft.id;
  const payload = payloadOf(draft);
  const content = contentOf(payload);
  return content.type === 'calls' ? content.envelope.id : headerOf(payload).id;
}

/** Writes an id where the player looks for it. A message with no room for our attribute has to go by SQS's id. */
export function underId(draft: Draft, id: string, isNew: boolean | undefined): Payload {
  const payload = payloadOf(draft);
  const header = headerOf(payload);
  // As with the client, the player's idempotencyKey overrides this id, unless it came from tx.send or `newIds`.
  const chosen = isNew || (header.id === id && !header.provisional);
  const content = contentOf(payload);
  const isEnvelope = content.type === 'calls';
  const body = isEnvelope && content.envelope.id !== id ? marked({ ...content.envelope, id }) : payload.body;
  if (isEnvelope && !(MARK in payload.attributes)) return { ...payload, body };
  const named = withHeader(
    { ...payload, body },
    { ...header, id, provisional: chosen ? undefined : true, copyOf: undefined },
  );
  return whyUnsendable(named) ? { ...payload, body } : named;
}

/** Whether a draft is the same as a stored message. If the draft has no attributes, only the bodies are compared. */
export function isCopyOf(draft: Draft, id: string, kept: Payload): boolean {
  const sent = underId(draft, id, false);
  if (kept.body !== draft.body && kept.body !== sent.body) return false;
  return draft.attributes === undefined || sendersAttributes(sent) === sendersAttributes(kept);
}

const sendersAttributes = ({ attributes }: Payload) =>
  JSON.stringify(
    Object.entries(attributes)
      .filter(([name]) => name !== MARK)
      .map(([name, { dataType, stringValue, binaryValue }]) => [name, dataType, stringValue, binaryValue])
      .sort(),
  );

/** Whether a draft is the message that a receipt is for, as far as can be told without the player's `fingerprint`. */
export function matchesReceipt(draft: Draft, { id, fingerprint, history = [] }: Receipt): boolean {
  // An export's digest shows whether its body was changed. A receipt with a history can be that of an exported message.
  if (draft.digest !== undefined && draft.digest !== digestOf(draft.body)) return false;
  if (fingerprint === undefined || (draft.digest !== undefined && history.length > 0)) return true;
  const sent = underId(draft, id, false);
  return [digestOf(sent.body), defaultFingerprintOf(sent)].includes(fingerprint);
}

/** Why a draft that differs from the message under its id is not sent. */
export function idIsTaken({ status, type }: MessageItem, what: 'body' | 'conversation'): OrderRefusedError {
  const differs =
    what === 'conversation'
      ? 'in another conversation'
      : type === 'receipt'
        ? 'whose body seems to have been different'
        : 'with another body or other attributes';
  const canEdit = type === 'record' && what === 'body' && status !== 'committed' && status !== 'compensated';
  const advice = canEdit ? 'Edit that one, or give this one a new id.' : 'To play this one too, give it a new id.';
  return new OrderRefusedError(`Its id belongs to a ${status} message ${differs}. ${advice}`);
}

/** Compares them as JSON, so that a field which is undefined equals one that is missing. */
export const isSamePayload = (a: Payload, b: Payload): boolean =>
  isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));
