import { checkEnding } from '../core/conversation/ending.ts';
import type { Work } from '../core/lifecycle/commit.ts';
import type { Arrival } from '../core/message/arrival.ts';
import type { EndNotice } from '../core/message/wire.ts';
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
  const { content } = arrival;
  switch (content.type) {
    case 'plain':
      if (!handlers.onMessage)
        throw new UnplayableError('The message is not from a recorder, and the player has no onMessage.');
      await handlers.onMessage(tx.message, tx);
      return undefined;
    case 'calls': {
      const component = handlers.components.get(content.envelope.component);
      if (!component) throw new UnknownCallError(`The player has no component ${quoted(content.envelope.component)}.`);
      await playCalls(component, content.envelope.calls, tx);
      return undefined;
    }
    case 'end':
      return playNotice(handlers, arrival, content.notice, tx);
    case 'undecodable':
      throw content.error;
    default:
      throw new UnplayableError('The message points to a dead message that this application does not have.');
  }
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
