import { checkNewStep } from '../../core/lifecycle/steps.ts';
import { schedule } from '../../core/lifecycle/tickets.ts';
import { scheduleArrival } from '../../core/lifecycle/timers.ts';
import type { Arrival } from '../../core/message/arrival.ts';
import type { RecordChange, RuleContext } from '../../core/model/decision.ts';
import { InvalidInputError } from '../../core/model/errors.ts';
import type { ConversationItem, OnceStep } from '../../core/model/items.ts';
import { LIMITS } from '../../core/model/limits.ts';
import { admitFromElsewhere, refuseIfEnded } from './import.ts';
import type { Draft } from './resend.ts';

/** Whether an exported message has something that no SQS message can carry, and so goes straight into the table. */
export const needsRecord = ({ steps = [], dueAt }: Draft): boolean => steps.length > 0 || dueAt !== undefined;

/** Stores an exported message with its steps, to play in its conversation's order or when it is due. */
export function restore(
  arrival: Arrival,
  { steps, dueAt }: Draft,
  conversation: ConversationItem | undefined,
  context: RuleContext,
): RecordChange {
  refuseIfEnded(conversation, context);
  const isTimer = dueAt !== undefined && dueAt > context.now;
  const admitted = isTimer
    ? scheduleArrival(arrival, dueAt, context)
    : admitFromElsewhere(arrival, conversation, context);
  const restored = { ...admitted, message: { ...admitted.message, steps } };
  return restored.message.status === 'waiting' ? schedule(restored, {}, context) : restored;
}

export function checkRestorable({ steps = [], dueAt }: Draft, now: number): void {
  if (dueAt !== undefined && !(Number.isSafeInteger(dueAt) && dueAt <= now + LIMITS.longestDelayMs)) {
    throw new InvalidInputError('"dueAt" must be whole milliseconds since 1970, and at most 365 days away.');
  }
  if (steps.length > LIMITS.stepsPerMessage) {
    throw new InvalidInputError(`It has ${steps.length} steps, and the limit is ${LIMITS.stepsPerMessage}.`);
  }
  steps.forEach(checkStep);
  const bytes = Buffer.byteLength(steps.map(({ result }) => result).join(''));
  if (bytes > LIMITS.stepResultsBytes) {
    throw new InvalidInputError(`Its steps' results are ${bytes} bytes, and the limit is ${LIMITS.stepResultsBytes}.`);
  }
}

function checkStep({ name, result }: OnceStep, index: number, steps: readonly OnceStep[]): void {
  checkNewStep(undefined, name);
  if (steps.findIndex((step) => step.name === name) < index) {
    throw new InvalidInputError(`It has two steps named ${JSON.stringify(name)}.`);
  }
  try {
    if (result !== undefined) JSON.parse(result);
  } catch {
    throw new InvalidInputError(`The result of the step ${JSON.stringify(name)} must be the text of a JSON value.`);
  }
}
