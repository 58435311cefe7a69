import type { Abort } from '../core/abort.ts';
import { type Arrival, fingerprintOf } from '../core/arrival.ts';
import type { Work } from '../core/commit.ts';
import { checkEnding } from '../core/conversation.ts';
import { type Situation, SYSTEM } from '../core/decision.ts';
import { meaningOf, UnknownCallError, UnplayableError } from '../core/errors.ts';
import type { MessageRecord } from '../core/items.ts';
import { keys } from '../core/layout.ts';
import { messageOf } from '../core/message.ts';
import { type Reason, reasonFor } from '../core/reason.ts';
import { retryAfterOf } from '../core/retry-after.ts';
import { peerOf } from '../core/sequence.ts';
import { queueName } from '../core/settings.ts';
import { contentOf, type EndNotice } from '../core/wire.ts';
import type { Batch } from './batch.ts';
import { playCalls, quoted } from './calls.ts';
import type { Component, PlayerOptions } from './component.ts';
import type { Scene } from './run.ts';
import { Staging } from './staging.ts';
import type { Transaction } from './transaction.ts';

/** The user's code, ready for look-up. */
export interface Handlers extends Omit<PlayerOptions, 'components'> {
  readonly components: ReadonlyMap<string, Component>;
}

export type Playback =
  | { readonly status: 'played'; readonly work: Work; readonly lateCall: () => Reason | undefined }
  | { readonly status: 'aborted'; readonly abort: Abort; readonly stalled?: boolean }
  | { readonly status: 'unplayable'; readonly reason: Reason };

/** A stored message, as if it had just arrived. Resolves to nothing when its record has changed since it was read. */
export async function recall({ view, handlers }: Scene, record: MessageRecord): Promise<Arrival | undefined> {
  const { id, origin, conversation } = record;
  const payload = await view.payload(keys.message(id), record.payload);
  if (!payload) return undefined;
  const fingerprint = () => fingerprintOf({ payload, origin, conversation }, handlers.fingerprint);
  return { id, identified: false, payload, content: contentOf(payload), origin, conversation, fingerprint };
}

/** Runs user code in a transaction and against the timeout, and says how that went. It commits nothing. */
export async function playInTransaction(
  { ports, stage }: Batch,
  arrival: Arrival,
  { message: record, conversation }: Situation,
  code: (tx: Transaction) => Promise<Partial<Work> | undefined>,
): Promise<Playback> {
  const { settings, clock, monitor } = ports;
  const { id, payload, origin } = arrival;
  const { attempts = 0, rung = 'input' } = record?.type === 'record' ? record : {};

  let lateCall: Reason | undefined;
  // Throwing would be an unhandled rejection, which ends the process for every message in it.
  const onLateCall = (error: Error) => {
    if (lateCall) return;
    lateCall = reasonFor(error);
    monitor.log('error', 'A handler used its transaction after it had returned', { messageId: id, error: lateCall });
    monitor.metrics({ LateCalls: 1 });
  };

  const performance = await stage.perform(settings.handlerTimeoutMs, async (signal) => {
    const tx = new Staging({
      settings,
      signal,
      onLateCall,
      message: messageOf(id, payload, origin, arrival.conversation),
      attempt: attempts + 1,
      queue: queueName(settings.application, rung),
      conversation,
      peer: conversation && peerOf(conversation, arrival),
    });
    const imposed = await code(tx);
    const work = Staging.close(tx);
    return imposed ? { ...work, ...imposed } : work;
  });
  if (performance.status === 'returned') return { status: 'played', work: performance.value, lateCall: () => lateCall };

  const { thrown } = performance;
  const reason = reasonFor(thrown, payload.body);
  if (performance.status === 'timed-out') {
    return { status: 'aborted', abort: { cause: 'timeout', reason }, stalled: performance.stalled };
  }
  const cause = meaningOf(thrown);
  if (cause === 'unplayable') return { status: 'unplayable', reason };
  return {
    status: 'aborted',
    abort: { cause, reason, retryAfterMs: retryAfterOf(thrown, (date) => clock.until(date)) },
  };
}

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
