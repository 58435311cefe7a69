import pLimit from 'p-limit';
import { checkEnding } from '../core/conversation/ending.ts';
import { dueAtAfter } from '../core/lifecycle/timers.ts';
import { type AttributeValues, checkHandle, digestOf } from '../core/message/message.ts';
import { checkGrouping, isFifoQueue, payloadFor, type Sendable } from '../core/message/outgoing.ts';
import { noticePayload } from '../core/message/wire.ts';
import type { ConversationError } from '../core/model/events.ts';
import type { Reason } from '../core/model/reason.ts';
import { messageSender } from '../engine/batch-sender.ts';
import { KeyedMutex } from '../engine/keyed-mutex.ts';
import type { Ports, SendEntry } from '../ports.ts';

export interface MessageOptions {
  /** Of two messages with the same id, only one commits. By default, each send gets a new id. */
  readonly id?: string | undefined;
  readonly attributes?: AttributeValues | undefined;
  /** The conversation's handle, which is its `MessageGroupId`. Its messages are handled in order. FIFO only. */
  readonly conversation?: string | undefined;
  /** The application that begins the conversation. Replies and the notice of its end go to its input queue. */
  readonly from?: string | undefined;
  /** Seconds, or a time. It may be a year away, and `tx.cancel` takes the message's id. */
  readonly delay?: number | Date | undefined;
  /** The tenant, for SQS's fair queues. Standard only. */
  readonly group?: string | undefined;
}

export interface Client {
  /** Resolves to the message's id once SQS has it. Sends that are made at the same time share calls. */
  send(message: Sendable, options?: MessageOptions): Promise<string>;
  /** Checks every message, then sends them all, each conversation's in order. Resolves to their ids. */
  sendAll(messages: Iterable<Sendable | ({ readonly message: Sendable } & MessageOptions)>): Promise<string[]>;
  /** Begins or continues a conversation: a FIFO message group with state. Nothing is sent until its first message. */
  conversation(handle: string, options?: Pick<MessageOptions, 'from'>): ClientConversation;
}

export interface ClientConversation {
  readonly handle: string;
  send(message: Sendable, options?: Pick<MessageOptions, 'id' | 'attributes' | 'delay'>): Promise<string>;
  /** Ends the conversation, after the messages that were sent before. */
  end(error?: ConversationError): Promise<void>;
}

/** Some messages did not reach SQS, or may not have. Sending them again under the same ids is safe. */
export class SendError extends Error {
  override name = 'SendError';
  /** The messages to send again. `index` is a message's position in the list that was given. */
  readonly unsent: readonly { readonly index: number; readonly id: string }[];

  constructor(unsent: SendError['unsent'], total: number, reason: Reason) {
    const what = total === 1 ? 'The message was' : `${unsent.length} of ${total} messages were`;
    super(`${what} not sent. ${reason.name}: ${reason.message}`, { cause: reason });
    this.unsent = unsent;
  }
}

interface Packed extends Omit<SendEntry, 'fifo'> {
  readonly id: string;
  readonly conversation?: string | undefined;
}

const MESSAGES_IN_FLIGHT = 500;

export function clientOver(
  ports: Pick<Ports, 'queues' | 'clock' | 'chance'>,
  findQueueUrl: () => Promise<string>,
): Client {
  const sendEntry = messageSender(ports);
  const limit = pLimit(MESSAGES_IN_FLIGHT);
  // A batch call can fail one entry and accept the next, so a conversation's messages go one at a time, awaited or not.
  const mutex = new KeyedMutex<Reason | undefined>();

  function pack(
    message: Sendable,
    { id = ports.chance.token(), attributes, conversation, from, delay, group }: MessageOptions = {},
  ): Packed {
    if (conversation !== undefined) checkHandle(conversation);
    const { clock } = ports;
    const notBefore = delay === undefined ? undefined : dueAtAfter(delay, clock.now(), (date) => clock.until(date));
    // The id is provisional, so the player's idempotencyKey overrides it. Otherwise a message that is sent again with
    // the id from a SendError could get a different id than the first time, and commit twice.
    // A timer keeps its id, which is what cancels it.
    const header = { id, provisional: notBefore === undefined || undefined, from, notBefore };
    return { id, conversation, group, payload: payloadFor(message, attributes, header) };
  }

  async function sendNow(url: string, { id, payload, conversation, group }: Packed): Promise<Reason | undefined> {
    // The deduplication id is random, because the table already finds duplicates. With a fixed one, SQS would also drop
    // a dead message that is sent again on purpose.
    const fifo = isFifoQueue(url)
      ? { group: conversation ?? digestOf(id), deduplicationId: ports.chance.token() }
      : undefined;
    const result = await sendEntry({ url }, { payload, fifo, group });
    return result.status === 'sent' ? undefined : result.reason;
  }

  async function deliver(messages: readonly Packed[]): Promise<string[]> {
    const url = await findQueueUrl();
    for (const message of messages) checkGrouping(message, isFifoQueue(url));

    // After one failure nothing more is started, so that an outage is reported quickly.
    let failure: Reason | undefined;
    const sendUnlessFailed = async (packed: Packed) => {
      const reason = failure ?? (await sendNow(url, packed));
      failure ??= reason;
      return reason;
    };
    const failures = await Promise.all(
      messages.map((packed) =>
        mutex.run(packed.conversation, async (failed) => failed ?? limit(sendUnlessFailed, packed)),
      ),
    );
    const reason = failures.find(Boolean);
    const unsent = messages.flatMap(({ id }, index) => (failures[index] ? [{ index, id }] : []));
    if (reason) throw new SendError(unsent, messages.length, reason);
    return messages.map(({ id }) => id);
  }

  async function send(message: Sendable, options?: MessageOptions): Promise<string> {
    const packed = pack(message, options);
    await deliver([packed]);
    return packed.id;
  }

  return {
    send,
    async sendAll(messages) {
      return deliver(
        Array.from(messages, (entry) =>
          typeof entry === 'object' && 'message' in entry ? pack(entry.message, entry) : pack(entry),
        ),
      );
    },
    conversation(handle, { from } = {}) {
      checkHandle(handle);
      return {
        handle,
        send: (message, options) => send(message, { ...options, conversation: handle, from }),
        async end(error) {
          checkEnding({ error });
          const id = ports.chance.token();
          await deliver([
            { id, conversation: handle, payload: noticePayload({ conversation: handle, error }, { id }) },
          ]);
        },
      };
    },
  };
}
