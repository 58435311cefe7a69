import { queueUrlOf } from '../../core/conversation/ending.ts';
import { dueAtAfter } from '../../core/lifecycle/timers.ts';
import type { Outgoing, Timer } from '../../core/lifecycle/work.ts';
import type { Message, Payload } from '../../core/message/message.ts';
import { digestOf, isMessageId, whyUnsendable } from '../../core/message/message.ts';
import type { Sendable } from '../../core/message/outgoing.ts';
import { checkGrouping, conversationsNeedFifo, isFifoQueue, payloadFor } from '../../core/message/outgoing.ts';
import type { Publication } from '../../core/message/publication.ts';
import { outgoingFor } from '../../core/message/publication.ts';
import { headerOf } from '../../core/message/wire.ts';
import { InvalidInputError, NonRetryableError } from '../../core/model/errors.ts';
import type { Destination } from '../../core/model/items.ts';
import { LIMITS } from '../../core/model/limits.ts';
import type { Settings } from '../../core/model/settings.ts';
import { MINUTE } from '../../core/model/settings.ts';
import type { Clock } from '../../ports.ts';
import type { SendOptions } from '../api/transaction.ts';

export interface SendInputs {
  readonly settings: Settings;
  readonly clock: Clock;
  readonly message: Message;
  readonly component: string | undefined;
}

/** One attempt's calls of `tx.send`, `tx.publish` and `tx.cancel`. */
export class Sends {
  readonly sends: Outgoing[] = [];
  timers: Timer[] = [];
  readonly cancelled: string[] = [];
  /** The first application that this conversation has asked for replies. */
  peer: string | undefined;
  readonly #inputs: SendInputs;
  #count = 0;

  constructor(inputs: SendInputs) {
    this.#inputs = inputs;
  }

  send(sendable: Sendable, options: SendOptions): string {
    const { settings, clock, message } = this.#inputs;
    const now = clock.now();
    const dueAt = options.delay === undefined ? undefined : dueAtAfter(options.delay, now, (date) => clock.until(date));
    // A loop that waits so long each time round is a schedule, and no runaway.
    const depth = dueAt !== undefined && dueAt - now >= MINUTE ? undefined : this.#nextDepth();
    if (options.expectReplies && !settings.fifo) throw conversationsNeedFifo();

    const id = this.#nextId();
    const from = options.expectReplies ? settings.application : undefined;
    const to = this.#traced(destinationOf(options, id, message, settings));
    const payload = withTraceparent(payloadFor(sendable, options.attributes, { id, from, depth }), message);
    if (dueAt === undefined) this.sends.push({ id, to, payload });
    else this.timers.push({ id, to, payload, dueAt });
    this.#count++;
    const beginsOtherSide =
      from && to.conversation === message.conversation && queueUrlOf(options.to, settings.connections);
    if (beginsOtherSide) this.peer ??= options.to;
    return id;
  }

  publish(publication: Publication): string {
    const id = this.#nextId();
    const { to, payload } = outgoingFor(publication, { id, depth: this.#nextDepth(), message: this.#inputs.message });
    this.sends.push({ id, to: this.#traced(to), payload });
    this.#count++;
    return id;
  }

  cancel(id: string): void {
    if (!isMessageId(id)) throw new InvalidInputError('tx.cancel needs the id that a send with a delay has returned.');
    if (this.timers.some((timer) => timer.id === id)) this.timers = this.timers.filter((timer) => timer.id !== id);
    else if (id !== this.#inputs.message.id && !this.cancelled.includes(id)) this.cancelled.push(id);
  }

  #nextId(): string {
    if (this.#count === LIMITS.sendsPerMessage) {
      throw new InvalidInputError(`One transaction can send at most ${LIMITS.sendsPerMessage} messages.`);
    }
    return digestOf(JSON.stringify([this.#inputs.settings.application, this.#inputs.message.id, this.#count]));
  }

  /** Lambda's own loop detection is off, because it would stop the ladder too. */
  #nextDepth(): number {
    const { settings, message } = this.#inputs;
    const depth = (headerOf(message).depth ?? 0) + 1;
    if (depth <= settings.maxChainLength) return depth;
    throw new NonRetryableError(
      `A chain of tx.send is past maxChainLength, ${settings.maxChainLength}. It may be a loop.`,
    );
  }

  /** Only an exception class asks who sent a message, so without one that is not stored. */
  #traced(to: Destination): Destination {
    const { settings, message, component } = this.#inputs;
    const sender = settings.exceptionClass && { senderId: message.id, senderComponent: component };
    return { ...to, ...sender, traceHeader: message.traceHeader };
  }
}

/** The sender's own attributes come first, so it is left out where there is no room. */
function withTraceparent(payload: Payload, { attributes: { traceparent } }: Message): Payload {
  if (!traceparent) return payload;
  const traced = { ...payload, attributes: { traceparent, ...payload.attributes } };
  return whyUnsendable(traced) ? payload : traced;
}

function destinationOf(
  { to, conversation, group }: SendOptions,
  id: string,
  message: Message,
  settings: Settings,
): Destination {
  const isOwn = to === undefined || to === settings.application;
  const queueUrl = isOwn ? undefined : /^https?:\/\/\S{1,500}$/.test(to) ? to : checkConnected(to, settings);
  const fifo = queueUrl === undefined ? settings.fifo : isFifoQueue(queueUrl);
  checkGrouping({ conversation, group }, fifo);
  if (fifo) return { queueUrl, conversation: conversation ?? message.conversation ?? id };
  return { queueUrl, group: group ?? (isOwn ? message.group : undefined) };
}

export function checkConnected(application: string, { connections }: Settings): string {
  const queueUrl = queueUrlOf(application, connections);
  if (queueUrl) return queueUrl;
  throw new InvalidInputError(
    `No application named ${JSON.stringify(application)} is connected. Call connect() in the stack.`,
  );
}
