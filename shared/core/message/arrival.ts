import { UnplayableError } from '../model/errors.ts';
import { LIMITS } from '../model/limits.ts';
import { reasonFor } from '../model/reason.ts';
import { digestOf, ID_RULE, isMessageId, type Message, messageOf, type Origin, type Payload } from './message.ts';
import type { Route } from './route.ts';
import { callFor } from './route.ts';
import { unwrap } from './unwrap.ts';
import { type Content, contentOf, headerOf } from './wire.ts';

/** A message with its body and attributes. A record holds only a reference to those. */
export interface Arrival {
  readonly id: string;
  /** True when `id` is known to be the id that the content gives. Otherwise that is checked before the handler runs. */
  readonly identified: boolean;
  readonly payload: Payload;
  readonly content: Content;
  readonly origin: Origin;
  readonly conversation: string | undefined;
  /** A digest of what another message under its id must share to be the same message. */
  readonly fingerprint: () => string;
  /** The id that its content gives it, when a different message has used that id and `id` is SQS's instead. */
  readonly takenId?: string | undefined;
}

/** The player's options that say which messages are the same. */
export interface Identity {
  /** Gives a plain message its id. Of two messages with the same id, only one commits. By default it is SQS's id. */
  readonly idempotencyKey?: ((message: Message) => string | number) | undefined;
  /**
   * Returns the text by which two messages with the same id are compared. If it is equal, the second is dropped as a
   * duplicate. If it differs, the second goes to the dead queue.
   * @default the unwrapped body, which is also used when this throws or returns no string
   */
  readonly fingerprint?: ((message: Message) => string) | undefined;
}

type Received = Pick<Arrival, 'payload' | 'origin' | 'conversation'>;

export function arrivalOf(
  received: Received,
  { idempotencyKey, fingerprint, route }: Identity & { readonly route?: Route | undefined } = {},
  decoded = contentOf(received.payload),
): Arrival {
  const { payload, origin, conversation } = received;
  const content = route && decoded.type === 'plain' ? routed(received, route) : decoded;
  const under = (id: string, identified: boolean): Arrival => ({
    id,
    identified,
    payload,
    content,
    origin,
    conversation,
    fingerprint: () => fingerprintOf(received, fingerprint),
  });
  const copyOf = copiedIdOf({ content, payload });
  if (copyOf !== undefined) return under(copyOf, false);

  const ownId = ownIdOf({ payload, content, origin, conversation }, idempotencyKey);
  return ownId instanceof UnplayableError
    ? under(origin.sqsMessageId, false)
    : under(ownId ?? origin.sqsMessageId, true);
}

function routed({ payload, origin, conversation }: Received, route: Route): Content {
  const call = callFor(messageOf(origin.sqsMessageId, payload, origin, conversation), route);
  return { type: 'plain', component: call instanceof Error ? undefined : call?.component };
}

/** On a message that was taken from the dead queue, the id of its record. */
export const copiedIdOf = ({ content, payload }: Pick<Arrival, 'content' | 'payload'>): string | undefined =>
  content.type === 'pointer' ? content.pointer.id : headerOf(payload).copyOf;

export function fingerprintOf({ payload, origin, conversation }: Received, custom?: Identity['fingerprint']): string {
  try {
    const text: unknown = custom?.(messageOf(origin.sqsMessageId, payload, origin, conversation));
    // The prefix keeps it apart from the digests of bodies, which are compared too.
    if (typeof text === 'string') return digestOf(`fingerprint ${text}`);
  } catch {
    // Falling back to the whole body is safe: only an exact copy is then dropped as a duplicate.
  }
  return defaultFingerprintOf(payload);
}

/** An order's placing and its cancellation can be events with the same detail, so an event's type counts too. */
export function defaultFingerprintOf(payload: Payload): string {
  const { body, event } = unwrap({ id: '', ...payload });
  return digestOf(event ? JSON.stringify([event.detailType, body]) : body);
}

/** The same message under SQS's id, which is always unique. Its content's id is checked again before it runs. */
export function underSqsId(arrival: Arrival): Arrival {
  return { ...arrival, id: arrival.origin.sqsMessageId, identified: false };
}

/** The id that a message's content gives it, if any. */
export function ownIdOf(
  { payload, content, origin, conversation }: Received & Pick<Arrival, 'content'>,
  idempotencyKey: Identity['idempotencyKey'],
): string | UnplayableError | undefined {
  if (content.type === 'calls') return content.envelope.id;
  const header = headerOf(payload);
  if (content.type !== 'plain' || !idempotencyKey || (header.id !== undefined && !header.provisional)) return header.id;
  try {
    const key: unknown = idempotencyKey(messageOf(origin.sqsMessageId, payload, origin, conversation));
    const id = Number.isSafeInteger(key) ? String(key) : key;
    return isMessageId(id) ? id : new UnplayableError(`idempotencyKey must return a whole number, or ${ID_RULE}.`);
  } catch (thrown) {
    const { name, message } = reasonFor(thrown, payload.body);
    return new UnplayableError(`idempotencyKey threw ${name}: ${message}`);
  }
}

export const componentOf = (content: Content): string | undefined =>
  content.type === 'calls' ? content.envelope.component : content.type === 'plain' ? content.component : undefined;

export const bodyDigestOf = ({ content, payload }: Arrival): string =>
  content.type === 'pointer' ? content.pointer.digest : digestOf(payload.body);

/** The time that a message's sender has asked it to wait for, unless that has come. A forged one waits a year at most. */
export function notBeforeOf({ payload }: Arrival, now: number): number | undefined {
  const { notBefore = now } = headerOf(payload);
  return notBefore > now ? Math.min(notBefore, now + LIMITS.longestDelayMs) : undefined;
}
