import type { Key } from '../../core/table/keys.ts';
import { flush } from '../../engine/effects.ts';
import { isInternalError } from '../../engine/faults.ts';
import type { ChangeOutcome, UnitOfWork } from '../../engine/unit-of-work.ts';
import { UnconfirmedError } from '../errors.ts';
import { explain } from '../explain.ts';
import { type CommandResult, finishing } from './result.ts';

/** Awaits the write that stores a command. If DynamoDB does not answer, the write may have gone through all the same. */
export function storing<T>(write: Promise<T>): Promise<T> {
  return write.catch((error: unknown) => {
    // Any other error comes from the rule, which runs before the write.
    const isFault = ['failed', 'unreachable'].includes(explain(error).code) && !isInternalError(error);
    throw isFault && error instanceof Error ? new UnconfirmedError(error) : error;
  });
}

/** Runs the work that follows a stored command. If it fails, the command still stands. */
export function afterStoring(work: () => Promise<CommandResult>): Promise<CommandResult> {
  return work().catch((error: unknown) =>
    finishing(`It is stored, and the supervisor will finish it within minutes. ${explain(error).message}`),
  );
}

/**
 * Awaits a command's write, and then sends the effects of `items`. It sends them even if nothing was written, because
 * an earlier try at the same command may have left some. `describe` sees the items as the write left them.
 */
export async function storeAndFlush<Result extends CommandResult>(
  unit: UnitOfWork,
  write: Promise<ChangeOutcome>,
  items: readonly Key[],
  describe: (isStored: boolean) => Result,
): Promise<Result> {
  const isStored = (await storing(write)).status === 'committed';
  const result = describe(isStored);
  const flushed = await afterStoring(() => flush(unit, items).then(() => result));
  return isStored ? { ...result, ...flushed } : result;
}
