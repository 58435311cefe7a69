import { ID_RULE, isMessageId } from '../message/message.ts';
import type { RecordChange } from '../model/decision.ts';
import { InvalidInputError } from '../model/errors.ts';
import type { MessageRecord, OnceStep } from '../model/items.ts';
import { parsed, strictJson } from '../model/json.ts';
import { LIMITS } from '../model/limits.ts';

export const stepOf = (record: MessageRecord | undefined, name: string): OnceStep | undefined =>
  record?.steps?.find((step) => step.name === name);

/** A step that is done stays so. One that outlasts its attempt may finish just as the next attempt comes to it. */
export function withStep(record: MessageRecord, step: OnceStep): MessageRecord {
  const { steps = [] } = record;
  const isNew = !stepOf(record, step.name);
  return {
    ...record,
    steps: isNew ? [...steps, step] : steps.map((other) => (other.name === step.name && !other.done ? step : other)),
  };
}

/** An attempt has been cut short inside a step, so whatever fails later may be the result of that. */
export const markUncertain = (current: RecordChange): RecordChange => ({
  ...current,
  message: { ...current.message, uncertain: true },
});

export function checkNewStep(record: MessageRecord | undefined, name: string): void {
  if (!isMessageId(name)) throw new InvalidInputError(`The name of a step must be ${ID_RULE}.`);
  if (!stepOf(record, name) && record?.steps?.length === LIMITS.stepsPerMessage) {
    throw new InvalidInputError(`One message can have at most ${LIMITS.stepsPerMessage} steps.`);
  }
}

/** A step's result as it is stored. It throws if that is not JSON, or does not fit beside the others. */
export function resultAsJson(record: MessageRecord | undefined, name: string, result: unknown): string | undefined {
  const json = strictJson(result, `The result of the step ${JSON.stringify(name)}`);
  const bytes = [json, ...(record?.steps ?? []).map((step) => step.result)].reduce(
    (sum, text = '') => sum + Buffer.byteLength(text),
    0,
  );
  if (bytes <= LIMITS.stepResultsBytes) return json;
  throw new InvalidInputError(
    `The result of the step ${JSON.stringify(name)} takes the message's results to ${bytes} bytes, and the limit is ${LIMITS.stepResultsBytes}.`,
  );
}

/** The results of the steps that finished, by name, and the names of those that started and did not. */
export function stepsSoFar({ steps = [] }: MessageRecord): { completed: Record<string, unknown>; started: string[] } {
  return {
    completed: Object.fromEntries(steps.filter(({ done }) => done).map(({ name, result }) => [name, parsed(result)])),
    started: steps.filter(({ done }) => !done).map(({ name }) => name),
  };
}
