import { checkEnding, type Ending, stateAsJson } from '../core/conversation/ending.ts';
import type { Work } from '../core/lifecycle/work.ts';
import type { Message } from '../core/message/message.ts';
import { conversationsNeedFifo, type Sendable } from '../core/message/outgoing.ts';
import type { Publication } from '../core/message/publication.ts';
import { InvalidInputError } from '../core/model/errors.ts';
import type { ConversationItem } from '../core/model/items.ts';
import { parsed } from '../core/model/json.ts';
import { DYNAMODB, LIMITS } from '../core/model/limits.ts';
import type { Reason } from '../core/model/reason.ts';
import type { ItemAddress } from '../core/table/reads.ts';
import { nameOf, sameItem, staged, type Write } from '../core/table/writes.ts';
import type { InvocationContext } from '../ports.ts';
import type { Conversation, SendOptions, Transaction } from './api/transaction.ts';
import type { Reads } from './tx/reads.ts';
import type { SendInputs } from './tx/sends.ts';
import { checkConnected, Sends } from './tx/sends.ts';
import type { Steps } from './tx/steps.ts';

export interface TransactionInputs extends SendInputs {
  readonly context: InvocationContext;
  readonly compensating: boolean;
  readonly reads: () => Reads;
  readonly steps: () => Steps;
  readonly attempt: number;
  readonly lastError: Reason | undefined;
  readonly queue: string;
  readonly conversation: ConversationItem | undefined;
  readonly peer: string | undefined;
  readonly signal: () => AbortSignal;
  /** Called when the handler uses `tx` after it has returned, which is too late for the commit. */
  readonly onLateCall: (error: Error) => void;
}

/** The `tx` that a handler gets. It checks and collects, and `close` hands over what was staged. */
export class TransactionBuffer implements Transaction {
  readonly id: string;
  readonly application: string;
  readonly attempt: number;
  readonly queue: string;
  readonly lastError: Reason | undefined;
  readonly compensating: boolean;
  readonly sender: string;
  readonly message: Message;
  readonly #inputs: TransactionInputs;
  readonly #writes: Write[] = [];
  #sends: Sends | undefined;
  #state: { value: unknown } | undefined;
  #ending: Ending | undefined;
  #closed = false;
  #abandoned = false;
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
    this.compensating = inputs.compensating;
  }

  get context(): InvocationContext {
    return this.#inputs.context;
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

  readonly get = async <Item extends object>(address: ItemAddress): Promise<Item | undefined> => {
    if (this.#isOver('tx.get')) return this.#refuse();
    return (await this.#inputs.reads().get(address)) as Item | undefined;
  };

  readonly once = async <Result>(name: string, work: () => Result | PromiseLike<Result>): Promise<Result> => {
    if (this.#isOver('tx.once')) return this.#refuse();
    return (await this.#inputs.steps().once(name, work)) as Result;
  };

  readonly send = (sendable: Sendable, options: SendOptions = {}): string =>
    this.#isLate('tx.send') ? '' : this.#outgoing.send(sendable, options);

  readonly publish = (publication: Publication): string =>
    this.#isLate('tx.publish') ? '' : this.#outgoing.publish(publication);

  readonly cancel = (id: string): void => {
    if (!this.#isLate('tx.cancel')) this.#outgoing.cancel(id);
  };

  get #outgoing(): Sends {
    this.#sends ??= new Sends(this.#inputs);
    return this.#sends;
  }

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
    const { sends = [], timers, cancelled, peer } = buffer.#sends ?? {};
    return { writes: buffer.#writes, sends, timers, cancelled, ending, peer: buffer.#inputs.peer ?? peer, state };
  }

  /** The attempt has failed. A handler that is still running must start no further step. */
  static abandon(buffer: TransactionBuffer): void {
    buffer.#abandoned = true;
  }

  /** A handler that timed out is still awaited, and gets the error. In stray code a rejection would end the process. */
  #refuse(): Promise<never> {
    this.signal.throwIfAborted();
    return new Promise(() => {});
  }

  #isOver(member: string): boolean {
    return this.#abandoned || this.#isLate(member);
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
