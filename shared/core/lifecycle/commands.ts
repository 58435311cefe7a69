import { isAbandoned, isEnded, isHead, joinBacklog } from '../conversation/backlog.ts';
import { wakeBacklog } from '../conversation/release.ts';
import { whyUnpublishable } from '../message/edited-publication.ts';
import { type Payload, whyUnsendable } from '../message/message.ts';
import type { Decision } from '../model/decision.ts';
import { announce, type ItemChanges, type RecordChange, type RuleContext } from '../model/decision.ts';
import { OrderRefusedError } from '../model/errors.ts';
import type { Outcome, Receipt } from '../model/items.ts';
import { queueName, type Rung } from '../model/settings.ts';
import { discard, toReceipt } from '../retry/endings.ts';
import { hasRung } from '../retry/ladder.ts';
import { edit, forgetSteps } from './edits.ts';
import { appendHistory } from './history.ts';
import { about, isFinished, rungOrDeadOf } from './record.ts';
import { schedule } from './tickets.ts';

/** Puts a message on a rung, due now and with that rung's full attempts. On the input queue that is a replay. */
export function move(current: RecordChange, to: Rung, by: string, context: RuleContext): RecordChange {
  const { settings, now } = context;
  const { message, conversation } = current;
  const name = queueName(settings.application, to);
  refuseIfDone(current);
  refuseDuringStep(current, now);
  if (!hasRung(settings.ladder, to)) throw new OrderRefusedError(`${name} is not one of this ladder's queues.`);
  if (isEnded(conversation, now) || isAbandoned(message, conversation)) {
    throw new OrderRefusedError('Its conversation has ended. Reopen the conversation first.');
  }

  const from = message.status === 'discarded' ? 'discarded' : rungOrDeadOf(message);
  const noted = appendHistory(message, { type: 'moved', at: now, from, to, by });
  const moved = rejoinBacklog(
    {
      ...current,
      message: {
        ...announce(noted, 'Message Moved', { ...about(message, context), to: name, by }, context),
        rung: to,
        attempts: to === 'input' ? 0 : message.attempts,
        attemptsOnRung: 0,
        dueAt: now,
        pendingHook: undefined,
        deferredSince: undefined,
        closedAt: undefined,
        deathKind: undefined,
        hookError: undefined,
      },
    },
    now,
  );
  if (isHead(moved.message, moved.conversation)) return schedule(moved, {}, context);
  return { ...moved, message: { ...moved.message, status: 'parked' } };
}

/** A discarded message has left its conversation's backlog, so it joins again at the end. */
function rejoinBacklog(current: RecordChange, now: number): RecordChange {
  const { message, conversation } = current;
  if (!conversation || message.position !== undefined) return current;
  return {
    ...current,
    message: { ...message, position: conversation.backlog.tail },
    conversation: joinBacklog(conversation, now),
  };
}

/** Edits a message that has not committed. An attempt that is running on the old payload can no longer commit. */
export function editByCommand(current: RecordChange, payload: Payload, by: string, context: RuleContext): RecordChange {
  refuseIfDone(current);
  const problem = whyUnsendable(payload);
  if (problem) throw new OrderRefusedError(`The edited message is not a valid SQS message: ${problem}.`);
  const { destination } = current.message;
  const flaw = destination?.service && whyUnpublishable(payload, destination);
  if (flaw) throw new OrderRefusedError(`The edit cannot be published. ${flaw}`);
  refuseDuringStep(current, context.now);
  return afterEdit(edit(current, payload, by, context), context);
}

/** Clears steps of `tx.once`, so that the next attempt runs them again. */
export function forgetByCommand(
  current: RecordChange,
  names: readonly string[],
  by: string,
  context: RuleContext,
): RecordChange {
  refuseIfDone(current);
  refuseDuringStep(current, context.now);
  return afterEdit(forgetSteps(current, names, by, context), context);
}

function afterEdit(edited: RecordChange, context: RuleContext): RecordChange {
  const { status } = edited.message;
  return status === 'waiting' || status === 'paused' ? schedule(edited, {}, context) : edited;
}

/** Discards a message, so that its conversation can continue. `erase` also works on a finished message. */
export function discardByCommand(
  current: RecordChange,
  { erase, ...command }: { by: string; reason: string; erase?: boolean | undefined },
  context: RuleContext,
): ItemChanges | undefined {
  const { status } = current.message;
  if (erase && isFinished(current.message)) return erased({ message: current.message }, command, context);
  if (status === 'discarded') return undefined;
  refuseIfDone(current);
  // A release writes the conversation many times a second, so a command that needed it could lose every time.
  const isAheadOfRelease = status === 'parked' && current.conversation?.backlog.owner !== undefined;
  const discarded = discard(isAheadOfRelease ? { message: current.message } : current, command, context);
  const released = {
    ...discarded,
    conversation: discarded.conversation && wakeBacklog(discarded.conversation, context),
  };
  return erase ? erased(released, command, context) : released;
}

function erased(finished: RecordChange, command: { by: string; reason: string }, context: RuleContext): ItemChanges {
  const decision = toReceipt(finished, finished.message.status as Outcome);
  return { ...decision, ...eraseReceipt(decision.message as Receipt, command, context) };
}

/** Errors often quote the body, and a name can be any text, so nothing of them is kept. */
const ERASED = { name: 'Error', message: '(erased)' } as const;

/** Takes the errors out of a receipt's history, and notes who did. There is nothing to do a second time. */
export function eraseReceipt(
  receipt: Receipt,
  command: { by: string; reason: string },
  { now }: RuleContext,
): ItemChanges | undefined {
  const { history = [] } = receipt;
  if (history.some(({ type }) => type === 'erased')) return undefined;
  const kept = history.map((entry) => ('error' in entry ? { ...entry, error: ERASED } : entry));
  return { message: { ...receipt, history: [...kept, { type: 'erased', at: now, ...command }] } };
}

function refuseIfDone({ message: { status } }: RecordChange): void {
  if (status === 'committed' || status === 'compensated') throw new OrderRefusedError(`It is already ${status}.`);
}

/** Taking the claim from an attempt inside `tx.once` would let the next attempt start that step beside it. */
function refuseDuringStep({ message: { claim, steps } }: RecordChange, now: number): void {
  const running = claim && now < claim.until && steps?.find(({ done }) => !done);
  if (!running) return;
  throw new OrderRefusedError(
    `Its step ${JSON.stringify(running.name)} may be running now. Try again when this attempt has ended.`,
  );
}

/** A command that leaves a parked message parked does not depend on its conversation, which may be changing fast. */
export function withoutNeedlessCheck(decision: Decision, { message, conversation }: RecordChange): Decision {
  if (decision.kind !== undefined || decision.conversation !== conversation) return decision;
  const staysParked = message.status === 'parked' && decision.message?.status === 'parked';
  return staysParked ? { ...decision, conversation: undefined } : decision;
}
