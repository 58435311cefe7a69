import { edit } from '../lifecycle/edits.ts';
import { appendHistory } from '../lifecycle/history.ts';
import { withError } from '../lifecycle/last-error.ts';
import { schedule } from '../lifecycle/tickets.ts';
import type { Payload } from '../message/message.ts';
import type { RecordChange, RuleContext } from '../model/decision.ts';
import type { PendingHook } from '../model/items.ts';
import { LIMITS, SQS } from '../model/limits.ts';
import { brief, type Reason } from '../model/reason.ts';
import { die } from './endings.ts';

/** 15 s under the default grace, and twice as long after each failed try. */
const pauseAfter = (tries: number, { settings }: RuleContext) =>
  Math.min((settings.graceMs / 4) * 2 ** tries, SQS.maxDelayMs);

/** A queue, bus or topic has refused an outgoing message for good. The exception class may still compensate for it. */
export function giveUpSending(current: RecordChange, refusal: Reason, context: RuleContext): RecordChange {
  if (!context.settings.exceptionClass) return die(current, 'undeliverable', { error: refusal }, context);
  const pendingHook = { type: 'compensate', kind: 'undeliverable', tries: 0, dueAt: context.now } as const;
  return schedule(withError(current, refusal, context), { pendingHook }, context);
}

/** `beforeMove` has run, so the message goes back to waiting for its attempt. */
export function completeMove(current: RecordChange, changed: Payload | undefined, context: RuleContext): RecordChange {
  return schedule(
    changed ? edit(current, changed, 'beforeMove', context) : current,
    { pendingHook: undefined },
    context,
  );
}

/** The hook could not start, as when Lambda throttles it, so no try is counted. The pause grows with the outage. */
export function postponeHook(current: RecordChange, pendingHook: PendingHook, context: RuleContext): RecordChange {
  const waitedMs = context.now - (current.message.history.at(-1)?.at ?? context.now);
  const pauseMs = Math.min(Math.max(waitedMs / 2, pauseAfter(0, context)), SQS.maxDelayMs);
  return schedule(current, { pendingHook: { ...pendingHook, dueAt: context.now + Math.ceil(pauseMs) } }, context);
}

/** One try at the hook has failed. After the last one, the message is dead. */
export function retryHook(
  current: RecordChange,
  pendingHook: PendingHook,
  reason: Reason,
  context: RuleContext,
): RecordChange {
  const tries = pendingHook.tries + 1;
  if (tries >= LIMITS.hookTries[pendingHook.type]) return giveUpHook(current, pendingHook, reason, context);
  const dueAt = context.now + pauseAfter(pendingHook.tries, context);
  return schedule(
    noteFailure(current, pendingHook, reason, context),
    { pendingHook: { ...pendingHook, tries, dueAt } },
    context,
  );
}

/** The message is dead. It keeps its handler's error, and the hook's error is stored beside that. */
export function giveUpHook(
  current: RecordChange,
  pendingHook: PendingHook,
  hookError: Reason | undefined,
  context: RuleContext,
): RecordChange {
  const kind = pendingHook.type === 'compensate' ? pendingHook.kind : 'hook-failed';
  if (!hookError) return die(current, kind, {}, context);
  return die(noteFailure(current, pendingHook, hookError, context), kind, { hookError }, context);
}

function noteFailure(
  current: RecordChange,
  pendingHook: PendingHook,
  reason: Reason,
  { now }: RuleContext,
): RecordChange {
  const hook = pendingHook.type === 'compensate' ? 'exception class' : 'beforeMove';
  return {
    ...current,
    message: appendHistory(current.message, { type: 'hook-failed', at: now, hook, error: brief(reason) }),
  };
}
