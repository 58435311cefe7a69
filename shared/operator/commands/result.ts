import { OrderRefusedError } from '../../core/model/errors.ts';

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

export const done = (message = ''): CommandResult => ({ result: 'done', message });
export const already = (message = ''): CommandResult => ({ result: 'already', message });
export const finishing = (message: string): CommandResult => ({ result: 'finishing', message });

export const hasChanged = ({ result }: CommandResult): boolean => result === 'done' || result === 'finishing';

/** For a sentence such as `ann discarded it ("refunded")`. */
export const because = (reason: string | undefined): string => (reason ? ` (${JSON.stringify(reason)})` : '');

export function refusalAsResult(error: unknown): CommandResult {
  if (error instanceof OrderRefusedError) return { result: 'not-done', message: error.message };
  throw error;
}
