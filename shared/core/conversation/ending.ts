import { admitOwn } from '../lifecycle/admission.ts';
import { withTicket } from '../lifecycle/tickets.ts';
import { noticePayload } from '../message/wire.ts';
import { announce, type ItemChanges, type RuleContext, withEffects } from '../model/decision.ts';
import { InvalidInputError } from '../model/errors.ts';
import type { ConversationError } from '../model/events.ts';
import type { ConversationItem } from '../model/items.ts';
import { strictJson } from '../model/json.ts';
import { LIMITS } from '../model/limits.ts';

export interface Ending {
  readonly error?: ConversationError | undefined;
  /** Ends it without telling the other side. */
  readonly cleanup?: boolean | undefined;
  /** The other side ended it, and this side's hook has just run in the same transaction. */
  readonly byNotice?: boolean | undefined;
}

export function checkEnding({ error, cleanup }: Ending): void {
  if (!error) return;
  if (cleanup) throw new InvalidInputError('A cleanup tells nobody, so it cannot carry an error.');
  if (!Number.isSafeInteger(error.code) || error.code < 1) {
    throw new InvalidInputError('A conversation error code must be a positive whole number.');
  }
  if (typeof error.description !== 'string' || error.description.length > LIMITS.endDescriptionLength) {
    throw new InvalidInputError(
      `A conversation error needs a description of up to ${LIMITS.endDescriptionLength} characters.`,
    );
  }
}

export function stateAsJson(state: unknown): string | undefined {
  const json = strictJson(state, 'Conversation state');
  const bytes = Buffer.byteLength(json ?? '');
  if (bytes > LIMITS.stateBytes) {
    throw new InvalidInputError(
      `Conversation state has ${bytes} bytes as JSON, and the limit is ${LIMITS.stateBytes}.`,
    );
  }
  return json;
}

/** Removes the state, marks the backlog's messages for discarding, and tells both sides. */
export function endConversation(
  conversation: ConversationItem,
  ending: Ending & { readonly by: string; readonly messageId?: string },
  context: RuleContext,
): ItemChanges & { readonly conversation: ConversationItem } {
  const { now, token, settings } = context;
  const { handle, backlog, peer, timers = [] } = conversation;
  const { by, messageId, cleanup = false } = ending;
  const error = ending.error && { code: ending.error.code, description: ending.error.description };
  const queueUrl = cleanup ? undefined : queueUrlOf(peer, settings.connections);
  const ended = announce<ConversationItem, 'Conversation Ended'>(
    {
      ...withEffects(conversation, ...timers.map(({ id }) => ({ type: 'cancel-timer', id }) as const)),
      timers: undefined,
      state: undefined,
      peer: undefined,
      revision: conversation.revision + 1,
      ended: {
        at: now,
        until: now + settings.retentionMs,
        by,
        error,
        peer: queueUrl || ending.byNotice ? peer : undefined,
      },
      backlog: { ...backlog, abandonedBefore: backlog.tail, releasing: backlog.length > 0 },
    },
    'Conversation Ended',
    { conversation: handle, messageId, error, cleanup, by },
    context,
  );
  if (ending.byNotice) return { conversation: ended };

  // This side's `onConversationEnded` gets the notice as a message, so that it is retried like any other.
  const id = `end-${token}`;
  const payload = noticePayload({ conversation: handle, error, cleanup }, { id });
  const notice = admitOwn(id, payload, context);
  // The other side may have had no reply yet, and needs this side's name to reopen both.
  const signed = noticePayload({ conversation: handle, error, cleanup }, { id, from: settings.application });
  const notified = queueUrl
    ? withEffects(ended, { type: 'send', id, to: { queueUrl, conversation: handle }, payload: signed })
    : ended;
  return { conversation: notified, others: [withTicket(notice.message, context)], payloads: notice.payloads };
}

export function reopenConversation(conversation: ConversationItem): ConversationItem {
  return { ...conversation, ended: undefined, revision: conversation.revision + 1 };
}

/** The input queue of a connected application. The name is untrusted, so `constructor` must find nothing. */
export function queueUrlOf(application: string | undefined, connections: Readonly<Record<string, string>>) {
  return application !== undefined && Object.hasOwn(connections, application) ? connections[application] : undefined;
}
