import { checkEnding, type Ending, queueUrlOf, stateAsJson } from '../core/conversation/ending.ts';
import type { Outgoing, Work } from '../core/lifecycle/commit.ts';
import { checkHandle, digestOf, type Message } from '../core/message/message.ts';
import { conversationsNeedFifo, isFifoQueue, payloadFor, type Sendable } from '../core/message/outgoing.ts';
import { headerOf } from '../core/message/wire.ts';
import { InvalidInputError, NonRetryableError } from '../core/model/errors.ts';
import type { ConversationItem, Destination } from '../core/model/items.ts';
import { parsed } from '../core/model/json.ts';
import { DYNAMODB, LIMITS } from '../core/model/limits.ts';
import type { Reason } from '../core/model/reason.ts';
import type { Settings } from '../core/model/settings.ts';
import { nameOf, sameItem, staged, type Write } from '../core/table/writes.ts';
import type { Conversation, SendOptions, Transaction } from './api/transaction.ts';

export interface TransactionInputs {
  readonly settings: Settings;
  readonly message: Message;
  readonly attempt: number;
  readonly lastError: Reason | undefined;
  readonly queue: string;
  readonly conversation: ConversationItem | undefined;
  readonly peer: string | undefined;
  readonly signal: () => AbortSignal;
  /** Called when the handler uses `tx` after it has returned, which is too late for the commit. */
  readonly onLateCall: (error: Error) => void;
}

/** The `tx` that a handler gets. It only checks and collects, and `close` hands over what was staged. */
export class TransactionBuffer implements Transaction {
  readonly id: string;
  readonly application: string;
  readonly attempt: number;
  readonly queue: string;
  readonly lastError: Reason | undefined;
  readonly sender: string;
  readonly message: Message;
  readonly #inputs: TransactionInputs;
  readonly #writes: Write[] = [];
  readonly #sends: Outgoing[] = [];
  #state: { value: unknown } | undefined;
  #ending: Ending | undefined;
  #peer: string | undefined;
  #closed = false;
  #writeBytes = 0;

  constructor(inputs: TransactionInputs) {
    this.#inputs = inputs;
    this.id = inputs.message.id;
    this.application = inputs.settings.application;
    this.attempt = inputs.attempt;
    this.queue = inputs.queue;
    this.lastError = inputs.lastError && structuredClone({ ...inputs.lastError, stack: undefined });
    this.sender = inputs.message.sender;
    this.message = inputs.message;
    this.#peer = inputs.peer;
  }

  get signal(): AbortSignal {
    return this.#inputs.signal();
  }

  readonly write = (...writes: Write[]): void => {
    if (this.#isLate('tx.write')) return;
    for (const write of writes) {
      const index = this.#writes.length;
      const { copy, bytes } = staged(write, index);
      if (index === LIMITS.writesPerMessage) {
        throw new InvalidInputError(`${nameOf(copy, index)} is past the limit of ${LIMITS.writesPerMessage} writes.`);
      }
      if (this.#writeBytes + bytes > DYNAMODB.maxTransactionBytes) {
        throw new InvalidInputError(`${nameOf(copy, index)} takes the transaction past DynamoDB's limit of 4 MB.`);
      }
      const twin = this.#writes.findIndex((earlier) => sameItem(earlier, copy) === true);
      if (twin >= 0) {
        throw new InvalidInputError(
          `${nameOf(copy, index)} is on the same item as write ${twin + 1}. DynamoDB allows one in a transaction, so combine them.`,
        );
      }
      this.#writes.push(copy);
      this.#writeBytes += bytes;
    }
  };

  readonly send = (sendable: Sendable, options: SendOptions = {}): string => {
    const { settings, message } = this.#inputs;
    if (this.#isLate('tx.send')) return '';
    if (this.#sends.length === LIMITS.sendsPerMessage) {
      throw new InvalidInputError(`One transaction can send at most ${LIMITS.sendsPerMessage} messages.`);
    }
    // Lambda's own loop detection is off, because it would stop the ladder too.
    const depth = (headerOf(message).depth ?? 0) + 1;
    if (depth > settings.maxChainLength) {
      throw new NonRetryableError(
        `A chain of tx.send is past maxChainLength, ${settings.maxChainLength}. It may be a loop.`,
      );
    }
    if (options.expectReplies && !settings.fifo) throw conversationsNeedFifo();

    const id = digestOf(JSON.stringify([settings.application, this.id, this.#sends.length]));
    const from = options.expectReplies ? settings.application : undefined;
    const to = destinationOf(options, message.conversation ?? id, settings);
    this.#sends.push({ id, to, payload: payloadFor(sendable, options.attributes, { id, from, depth }) });
    const beginsOtherSide =
      from && to.conversation === message.conversation && queueUrlOf(options.to, settings.connections);
    if (beginsOtherSide) this.#peer ??= options.to;
    return id;
  };

  get conversation(): Conversation {
    const { conversation, peer, settings } = this.#inputs;
    if (!conversation)
      throw settings.fifo ? new InvalidInputError('This message is in no conversation.') : conversationsNeedFifo();
    const { handle } = conversation;
    const buffer = this;
    return {
      handle,
      peer,
      get state() {
        buffer.#state ??= { value: parsed(JSON.stringify(conversation.state)) };
        return buffer.#state.value;
      },
      set state(value) {
        if (!buffer.#isLate('tx.conversation.state')) buffer.#state = { value };
      },
      reply: (sendable, options) => {
        if (peer === undefined) {
          throw new InvalidInputError(
            'There is nobody to reply to: the conversation was begun without naming an application.',
          );
        }
        checkConnected(peer, settings);
        return this.send(sendable, { ...options, to: peer, expectReplies: true });
      },
      end: (error) => this.#end({ error: error && { code: error.code, description: error.description } }),
      cleanup: () => this.#end({ cleanup: true }),
    };
  }

  /** Static, so that a handler does not find it on `tx`. */
  static close(buffer: TransactionBuffer): Work {
    buffer.#closed = true;
    const [ending, draft] = [buffer.#ending, buffer.#state];
    const state = draft && !ending ? { value: parsed(stateAsJson(draft.value)) } : undefined;
    return { writes: buffer.#writes, sends: buffer.#sends, ending, peer: buffer.#peer, state };
  }

  #end(ending: Ending): void {
    if (this.#isLate('tx.conversation.end')) return;
    checkEnding(ending);
    this.#ending = ending;
  }

  #isLate(member: string): boolean {
    if (!this.#closed) return false;
    const advice = 'Await all work before the handler returns, which forEach(async …) does not.';
    this.#inputs.onLateCall(new InvalidInputError(`${member} came too late to be committed. ${advice}`));
    return true;
  }
}

function destinationOf({ to, conversation }: SendOptions, usualGroup: string, settings: Settings): Destination {
  const isOwn = to === undefined || to === settings.application;
  const queueUrl = isOwn ? undefined : /^https?:\/\/\S{1,500}$/.test(to) ? to : checkConnected(to, settings);
  const fifo = queueUrl === undefined ? settings.fifo : isFifoQueue(queueUrl);
  if (conversation !== undefined) {
    if (!fifo) throw conversationsNeedFifo();
    checkHandle(conversation);
  }
  return { queueUrl, conversation: fifo ? (conversation ?? usualGroup) : undefined };
}

function checkConnected(application: string, { connections }: Settings): string {
  const queueUrl = queueUrlOf(application, connections);
  if (queueUrl) return queueUrl;
  throw new InvalidInputError(
    `No application named ${JSON.stringify(application)} is connected. Call connect() in the stack.`,
  );
}
