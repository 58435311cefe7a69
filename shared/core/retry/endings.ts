import { leaveBacklog } from '../conversation/backlog.ts';
import { appendHistory } from '../lifecycle/history.ts';
import { withError } from '../lifecycle/last-error.ts';
import { about } from '../lifecycle/record.ts';
import {
  announce,
  type ItemChanges,
  type RecordChange,
  type RuleContext,
  SYSTEM,
  withEffects,
} from '../model/decision.ts';
import type { DeathKind } from '../model/events.ts';
import type { MessageRecord, Outcome, Receipt } from '../model/items.ts';
import { headline, type Reason } from '../model/reason.ts';
import { queueName } from '../model/settings.ts';

const NOTHING_PENDING = {
  claim: undefined,
  pendingHook: undefined,
  ticketId: undefined,
  deferredSince: undefined,
} as const;

/** The last attempt's error. A message can lack one, having been moved or imported before any attempt. */
export const lastErrorOf = (record: MessageRecord): Reason =>
  record.error ?? { name: 'Error', message: 'No attempt has failed.' };

/** Marks a message as dead, and puts a copy in the dead queue. It stays in its backlog, so its conversation is held. */
export function die(
  current: RecordChange,
  kind: DeathKind,
  cause: { error?: Reason; hookError?: Reason },
  context: RuleContext,
): RecordChange {
  const { hookError } = cause;
  const failed = cause.error ? withError(current, cause.error, context) : current;
  const error = lastErrorOf(failed.message);
  const dead = appendHistory(
    {
      ...failed.message,
      ...NOTHING_PENDING,
      status: 'dead',
      deathKind: kind,
      closedAt: context.now,
      error,
      hookError,
    },
    { type: 'died', at: context.now, kind },
  );
  const fields = {
    ...about(current.message, context),
    to: queueName(context.settings.application, 'dead'),
    kind,
    error: headline(error),
    hookError: hookError && headline(hookError),
  };
  const announced = announce(dead, 'Message Dead Lettered', fields, context);
  return { ...failed, message: withEffects(announced, { type: 'dead-copy', id: context.token }) };
}

/** Closes a record, and takes it out of its backlog so that the conversation's next message can run. */
export function finish(current: RecordChange, status: Outcome, { now }: RuleContext): RecordChange {
  const { message, conversation } = current;
  return {
    ...current,
    message: { ...message, ...NOTHING_PENDING, status, closedAt: now, position: undefined },
    conversation:
      conversation && message.position !== undefined ? leaveBacklog(conversation, message.position) : conversation,
  };
}

/** Gives up a message without running it. It stays readable and replayable for the retention period. */
export function discard(
  current: RecordChange,
  command: { by: string; reason: string },
  context: RuleContext,
): RecordChange {
  const noted = appendHistory(current.message, { type: 'discarded', at: context.now, ...command });
  const message = announce(noted, 'Message Discarded', { ...about(current.message, context), ...command }, context);
  return finish({ ...current, message }, 'discarded', context);
}

export const discardAsEnded = (current: RecordChange, context: RuleContext): RecordChange =>
  discard(current, { by: current.conversation?.ended?.by ?? SYSTEM, reason: 'Its conversation has ended.' }, context);

/** Shrinks a finished record to its receipt. Its payloads are deleted. */
export function toReceipt(finished: RecordChange, status: Outcome): ItemChanges {
  const { id, version, updatedAt, outbox, conversation, history, payload, original = payload } = finished.message;
  const { fingerprint = original.digest } = finished.message;
  const kept = { id, version, updatedAt, outbox, conversation, history, fingerprint };
  const receipt: Receipt = { type: 'receipt', status, ...kept };
  return { ...finished, message: receipt };
}
