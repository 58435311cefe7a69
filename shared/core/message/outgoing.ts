import { InvalidInputError } from '../model/errors.ts';
import type { Destination } from '../model/items.ts';
import {
  type AttributeValues,
  attributesFrom,
  checkHandle,
  ID_RULE,
  isMessageId,
  type Payload,
  whyUnsendable,
} from './message.ts';
import type { Recording } from './recording.ts';
import { envelopeFor } from './recording.ts';
import { type Header, withHeader } from './wire.ts';

/** A recorder, or the body of a plain message. */
export type Sendable = Recording | string;

/** Makes the SQS message for a recorder or a plain body, or refuses one that SQS would refuse. */
export function payloadFor(
  message: Sendable,
  attributes: AttributeValues | undefined,
  header: Header & { id: string },
): Payload {
  const { id, provisional: _, ...rest } = header;
  if (!isMessageId(id)) throw new InvalidInputError(`A message id must be ${ID_RULE}.`);
  const plain = typeof message === 'string';
  const bare = { body: plain ? message : envelopeFor(message, id), attributes: attributesFrom(attributes) };
  // An envelope has its id inside, so it often needs no header and leaves all ten attributes to the sender.
  const needsHeader = plain || Object.values(rest).some((field) => field !== undefined);
  const payload = needsHeader ? withHeader(bare, plain ? header : rest) : bare;
  const problem = whyUnsendable(payload);
  if (problem) throw new InvalidInputError(`SQS would refuse this message: ${problem}.`);
  return payload;
}

export const isFifoQueue = (queueUrl: string): boolean => queueUrl.endsWith('.fifo');

export const conversationsNeedFifo = (): InvalidInputError =>
  new InvalidInputError('Conversations need a FIFO application. Set fifo: true on its QueuedApplication.');

/** A message group is a conversation on a FIFO queue, and a tenant on a standard one. */
export function checkGrouping(
  { conversation, group }: Pick<Destination, 'conversation' | 'group'>,
  fifo: boolean,
): void {
  if (conversation !== undefined && !fifo) throw conversationsNeedFifo();
  if (group !== undefined && fifo)
    throw new InvalidInputError('On a FIFO queue a message group is a conversation. Set conversation, and not group.');
  if (conversation !== undefined) checkHandle(conversation);
  if (group !== undefined) checkHandle(group, 'A group');
}
