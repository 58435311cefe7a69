import { OrderRefusedError } from '../core/model/errors.ts';
import { isInternalError } from '../engine/faults.ts';
import { explain, UnconfirmedError } from './explain.ts';

/** What became of a command. */
export interface CommandResult {
  /**
   * - `done`: it has taken effect.
   * - `already`: it was so before, and nothing of this command was kept, not even its reason or error code.
   * - `finishing`: it is stored and will take effect, with no need to give it again.
   * - `not-done`: it was refused, and nothing was changed.
   */
  readonly result: 'done' | 'already' | 'finishing' | 'not-done';
  /** The same in sentences, with who got there first or what it waits for. It may quote untrusted text. */
  readonly message: string;
}

export const done = (message: string): CommandResult => ({ result: 'done', message });
export const already = (message: string): CommandResult => ({ result: 'already', message });
export const finishing = (message: string): CommandResult => ({ result: 'finishing', message });

export const hasChanged = ({ result }: CommandResult): boolean => result === 'done' || result === 'finishing';

/** For a sentence such as `ann discarded it ("refunded")`. */
export const because = (reason: string | undefined): string => (reason ? ` (${JSON.stringify(reason)})` : '');

/** Awaits the write that stores a command. If DynamoDB does not answer, the write may have gone through all the same. */
export function storing<T>(write: Promise<T>): Promise<T> {
  return write.catch((error: unknown) => {
    // Any other error comes from the rule, which runs before the write.
    const isFault = ['failed', 'unreachable'].includes(explain(error).code) && !isInternalError(error);
    throw isFault && error instanceof Error ? new UnconfirmedError(error) : error;
  });
}

/** Runs the steps that follow a stored command. If one fails, the command still stands. */
export function afterStoring(steps: () => Promise<CommandResult>): Promise<CommandResult> {
  return steps().catch((error: unknown) =>
    finishing(`It is stored, and the supervisor will finish it within minutes. ${explain(error).message}`),
  );
}

export function refusalAsResult(error: unknown): CommandResult {
  if (error instanceof OrderRefusedError) return { result: 'not-done', message: error.message };
  throw error;
}
