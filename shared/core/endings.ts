import { announce, type Case, type Decision, type Moment, SYSTEM, withEffects } from './decision.ts';
import type { DeathKind } from './events.ts';
import type { MessageRecord, Outcome, Receipt } from './items.ts';
import { leaveLine } from './line.ts';
import { headline, type Reason } from './reason.ts';
import { about, remember } from './record.ts';
import { queueName } from './settings.ts';

const AT_REST = { claim: undefined, errand: undefined, turn: undefined } as const;

/** The last attempt's error. A message can lack one, having been moved or imported before any attempt. */
export const lastErrorOf = (record: MessageRecord): Reason =>
  record.error ?? { name: 'Error', message: 'No attempt has failed.' };

/** Sends a message to the dead queue. It keeps its place in line, so its conversation stays held. */
export function die(
  current: Case,
  kind: DeathKind,
  cause: { error?: Reason; hookError?: Reason },
  moment: Moment,
): Case {
  const { hookError, error = lastErrorOf(current.message) } = cause;
  const dead = remember(
    { ...current.message, ...AT_REST, status: 'dead', deathKind: kind, closedAt: moment.now, error, hookError },
    { type: 'died', at: moment.now, kind },
  );
  const fields = {
    ...about(current.message, moment),
    to: queueName(moment.settings.application, 'dead'),
    kind,
    error: headline(error),
    hookError: hookError && headline(hookError),
  };
  const announced = announce(dead, 'Message Dead Lettered', fields, moment);
  return { ...current, message: withEffects(announced, { type: 'dead-copy', id: moment.token }) };
}

/** Closes a record for good, and lets the next message of its conversation have its turn. */
export function finish(current: Case, status: Outcome, { now }: Moment): Case {
  const { message, conversation } = current;
  return {
    ...current,
    message: { ...message, ...AT_REST, status, closedAt: now, position: undefined },
    conversation:
      conversation && message.position !== undefined ? leaveLine(conversation, message.position) : conversation,
  };
}

/** Removes a message on somebody's order. It stays readable and replayable for the retention period. */
export function discard(current: Case, order: { by: string; reason: string }, moment: Moment): Case {
  const noted = remember(current.message, { type: 'discarded', at: moment.now, ...order });
  const message = announce(noted, 'Message Discarded', { ...about(current.message, moment), ...order }, moment);
  return finish({ ...current, message }, 'discarded', moment);
}

export const discardAsEnded = (current: Case, moment: Moment): Case =>
  discard(current, { by: current.conversation?.ended?.by ?? SYSTEM, reason: 'Its conversation has ended.' }, moment);

/** Shrinks a finished record to its receipt. Its payloads go with it. */
export function toReceipt(finished: Case, status: Outcome): Decision {
  const { id, version, updatedAt, outbox, conversation, history, payload, original = payload } = finished.message;
  const { fingerprint = original.digest } = finished.message;
  const kept = { id, version, updatedAt, outbox, conversation, history, fingerprint };
  const receipt: Receipt = { type: 'receipt', status, ...kept };
  return { ...finished, message: receipt };
}
