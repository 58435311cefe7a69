import { type CommandResult, OrderRefusedError } from '../../shared/operator/index.ts';
import type { Exit } from '../exit.ts';
import type { Session } from '../session.ts';
import { line } from './terminal.ts';

/** Prints what became of a single command. `fields` gives the rest of its JSON. */
export async function answerWithResult(
  session: Session,
  { result, message }: CommandResult,
  fields: (changed: boolean) => object,
): Promise<Exit> {
  if (result === 'not-done') throw new OrderRefusedError(message);
  await session.answer({ ...fields(result !== 'already'), result, message }, () => [line(message)]);
  return 'ok';
}
