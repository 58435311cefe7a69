import * as v from 'valibot';
import { InvalidInputError } from '../../shared/operator/index.ts';
import type { Account } from './account.ts';
import type { Jobs } from './jobs.ts';
import type { Searches } from './searches.ts';

export interface VerbContext {
  readonly account: Account;
  readonly jobs: Jobs;
  readonly searches: Searches;
  readonly readOnly: boolean;
  /** Aborts when the page has stopped waiting. */
  readonly signal: AbortSignal;
}

export interface Verb<Input = unknown, Result = unknown> {
  readonly schema: v.GenericSchema<unknown, Input>;
  run(input: unknown, context: VerbContext): Promise<Result>;
}

type Fields<Entries extends v.ObjectEntries> = v.InferOutput<v.StrictObjectSchema<Entries, undefined>>;

export function verb<Entries extends v.ObjectEntries, Result>(
  entries: Entries,
  act: (input: Fields<Entries>, context: VerbContext) => Result | Promise<Result>,
): Verb<Fields<Entries>, Result> {
  const schema = v.strictObject(entries);
  return {
    schema,
    async run(input, context) {
      const { success, output, issues } = v.safeParse(schema, input);
      if (success) return act(output, context);
      throw new InvalidInputError(`Check ${v.getDotPath(issues[0]) ?? 'the request'}. ${issues[0].message}.`);
    },
  };
}
