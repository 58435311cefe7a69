import { checkEnding } from '../core/conversation/ending.ts';
import type { Work } from '../core/lifecycle/work.ts';
import type { Arrival } from '../core/message/arrival.ts';
import { callFor } from '../core/message/route.ts';
import type { Call, Content, EndNotice } from '../core/message/wire.ts';
import { contentOf } from '../core/message/wire.ts';
import { SYSTEM } from '../core/model/decision.ts';
import { UnknownCallError, UnplayableError } from '../core/model/errors.ts';
import { reasonFor } from '../core/model/reason.ts';
import type { Transaction } from './api/transaction.ts';
import { playCalls, quoted } from './calls.ts';
import type { Handlers } from './handlers.ts';

/** Hands a message to the code that it is meant for. */
export async function dispatch(
  handlers: Handlers,
  arrival: Arrival,
  tx: Transaction,
): Promise<Partial<Work> | undefined> {
  const content = contentToPlay(arrival);
  switch (content.type) {
    case 'plain':
      return playPlain(handlers, tx);
    case 'calls':
      return playOn(handlers, content.envelope.component, content.envelope.calls, tx);
    case 'end':
      return playNotice(handlers, arrival, content.notice, tx);
    case 'undecodable':
      throw content.error;
    default:
      throw new UnplayableError('The message points to a dead message that this application does not have.');
  }
}

const PLAYED = new WeakSet<Content>();

/** A handler may change its arguments, so a second run in one invocation gets them decoded anew. */
export function contentToPlay({ content, payload }: Arrival): Content {
  if (content.type !== 'calls') return content;
  if (PLAYED.has(content)) return contentOf(payload);
  PLAYED.add(content);
  return content;
}

async function playPlain(handlers: Handlers, tx: Transaction): Promise<undefined> {
  const { route, onMessage } = handlers;
  const call = route && callFor(tx.message, route);
  if (call instanceof Error) throw call;
  if (call) return playOn(handlers, call.component, [call], tx);
  if (!onMessage) {
    const why = route ? 'has no route' : 'is not from a recorder';
    throw new UnplayableError(`The message ${why}, and the player has no onMessage.`);
  }
  await onMessage(tx.message, tx);
  return undefined;
}

async function playOn({ components }: Handlers, name: string, calls: readonly Call[], tx: Transaction) {
  const component = components.get(name);
  if (!component) throw new UnknownCallError(`The player has no component ${quoted(name)}.`);
  await playCalls(component, calls, tx);
  return undefined;
}

async function playNotice({ onConversationEnded }: Handlers, arrival: Arrival, notice: EndNotice, tx: Transaction) {
  const { conversation, error, cleanup = false } = notice;
  if (arrival.origin.sender === SYSTEM) {
    await onConversationEnded?.({ conversation, by: 'this-side', error, cleanup }, tx);
    return undefined;
  }
  if (conversation !== arrival.conversation)
    throw new UnplayableError('An end notice must be sent in the conversation that it ends.');
  try {
    checkEnding({ error });
  } catch (cause) {
    throw new UnplayableError(reasonFor(cause).message);
  }
  await onConversationEnded?.({ conversation, by: 'other-side', error, cleanup: false }, tx);
  return { ending: { error, byNotice: true } };
}
