import { explain, InspectOnlyError } from '../shared/operator/index.ts';
import { EXIT, type Exit } from './exit.ts';
import type { GlobalOptions } from './grammar/options.ts';
import { jsonOf, line, note } from './output/terminal.ts';
import { Session } from './session.ts';

export type Verb = (session: Session, ...args: never[]) => Promise<Exit>;

/** Refuses a caller who may only inspect, before they are asked to confirm or to type an edit. */
export const ifAllowed =
  (verb: Verb): Verb =>
  async (session, ...args) => {
    const given: readonly unknown[] = args;
    const application = String(given[0]);
    const { dryRun } = given.at(-1) as { dryRun?: boolean };
    // Any other fault is left to the verb, which checks its input first.
    const isAllowed =
      dryRun ||
      (await session
        .operator(application)
        .mayCommand()
        .catch(() => true));
    if (!isAllowed) throw new InspectOnlyError(application);
    return verb(session, ...args);
  };

export async function run(verb: Verb, args: readonly unknown[], options: GlobalOptions): Promise<void> {
  try {
    process.exitCode = EXIT[await verb(new Session(options), ...([...args, options] as never[]))];
  } catch (thrown) {
    const error = explain(thrown);
    note(options.json ? jsonOf({ error }) : line(error.message));
    if (process.env.SQS_ANTIDOTE_DEBUG && thrown instanceof Error) note(thrown.stack ?? '');
    process.exitCode = EXIT[error.code];
  }
}
