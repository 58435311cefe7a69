import { MINUTE } from '../../shared/operator/browser.ts';
import {
  type CommandReport,
  InvalidInputError,
  type MoveOptions,
  type Operator,
  queueName,
  queueNamed,
  type Seen,
  type Selection,
} from '../../shared/operator/index.ts';
import type { Exit } from '../exit.ts';
import type { PaceOptions, SelectionOptions, WaitOptions } from '../grammar/options.ts';
import { selectionOf } from '../input/selection.ts';
import { showSearch, withProgress } from '../output/progress.ts';
import { answerWithReport, leftOutNote } from '../output/report.ts';
import { groupTable } from '../output/table.ts';
import { note, showProgressLine } from '../output/terminal.ts';
import type { Session } from '../session.ts';
import { counted } from '../words.ts';

type Options = SelectionOptions & PaceOptions & WaitOptions;
type DiscardOptions = Options & { reason: string; erase?: boolean };

interface BulkCommand {
  /** As in "This will replay", and "Replayed". */
  readonly verb: readonly [string, string];
  /** What follows the number of messages. */
  readonly where?: string;
  /** A command with a warning asks for confirmation even when the messages were named by id. */
  readonly warning?: string;
  readonly toReplay?: boolean;
  /** It also changes finished messages, which a preview does not count. */
  readonly takesFinished?: boolean | undefined;
  run(operator: Operator, selection: Selection, options: MoveOptions): Promise<CommandReport>;
}

export function replay(session: Session, app: string, ids: string[], options: Options): Promise<Exit> {
  return runBulkCommand(session, app, ids, options, {
    verb: ['replay', 'Replayed'],
    toReplay: true,
    run: (operator, selection, bulk) => operator.replay(selection, bulk),
  });
}

export async function move(
  session: Session,
  app: string,
  ids: string[],
  options: Options & { to: string },
): Promise<Exit> {
  const to = queueNamed(app, options.to);
  if (to === 'dead') throw new InvalidInputError('--to must be a queue of the ladder. To stop a message, discard it.');
  // A queue that this ladder lacks is refused before anybody is asked to confirm.
  await session.operator(app).move({ ids: [] }, { to, dryRun: true });
  return runBulkCommand(session, app, ids, options, {
    verb: ['move', 'Moved'],
    toReplay: true,
    where: ` to ${queueName(app, to)}`,
    run: (operator, selection, bulk) => operator.move(selection, { ...bulk, to }),
  });
}

export function discard(session: Session, app: string, ids: string[], options: DiscardOptions): Promise<Exit> {
  const { reason, erase } = options;
  return runBulkCommand(session, app, ids, options, {
    verb: erase ? ['erase', 'Erased'] : ['discard', 'Discarded'],
    takesFinished: erase,
    warning: erase
      ? 'Their bodies, steps and errors will be gone for good, and their conversations will go on without them.'
      : 'Their conversations will go on without them. They can be replayed for the retention period.',
    run: (operator, selection, bulk) => operator.discard(selection, { ...bulk, reason, erase }),
  });
}

export const purge = (session: Session, app: string, options: DiscardOptions): Promise<Exit> =>
  discard(session, app, [], options);

const GROUPS_SHOWN = 10;

async function runBulkCommand(
  session: Session,
  app: string,
  ids: string[],
  options: Options,
  command: BulkCommand,
): Promise<Exit> {
  const {
    verb: [will, did],
    where = '',
    warning,
    toReplay,
  } = command;
  const operator = session.operator(app);
  const given = selectionOf(app, ids, options);
  const asks = ids.length === 0 || warning !== undefined;
  const preview =
    asks && (session.wantsPreview || options.dryRun)
      ? await operator.preview(given, { ...options, toReplay, onSearch: showSearch })
      : undefined;

  const total = command.takesFinished && ids.length > 0 ? new Set(ids).size : (preview?.total ?? 0);

  if (preview && total > 0) {
    const what = [
      `This will ${will} ${counted(total)} of ${app}${where}:`,
      ...groupTable(preview, GROUPS_SHOWN),
      ...leftOutNote(preview.leftOut),
    ];
    if (!options.dryRun) await session.confirm(warning ? [...what, warning] : what);
    else if (!session.json) note(what.slice(1).join('\n'));
  }
  const taken: Seen[] = [];
  const onTaken = options.wait ? (message: Seen) => taken.push(message) : undefined;
  const report = await withProgress(session, options, (bulk, expect) => {
    expect(preview?.total ?? ids.length);
    return command.run(operator, preview?.selection ?? given, { ...bulk, onTaken });
  });
  const outcomes =
    options.wait && report.stopped !== 'aborted' ? await waitFor(session, operator, taken, options) : undefined;
  const handled = report.done + report.skipped + report.failed;
  // In a large selection, messages that left the index after the confirmation are never reached. They count as skipped.
  const gone = report.stopped ? 0 : Math.max((preview?.total ?? 0) - handled, 0);
  const matchedNone = handled + gone === 0 && !report.stopped && !report.leftOut;
  const hint = options.status || options.queue ? '' : ' Only dead ones are taken, unless you give --queue or --status.';
  return answerWithReport(
    session,
    { ...report, skipped: report.skipped + gone, outcomes },
    {
      done: matchedNone ? `No message matches.${hint}` : `${did} ${counted(report.done)}${where}.`,
      skipped: 'that had already been dealt with.',
    },
  );
}

async function waitFor(session: Session, operator: Operator, taken: readonly Seen[], { timeout }: WaitOptions) {
  const onPending = (count: number) => showProgressLine(`Waiting for ${counted(count)}. Ctrl-C ends only the wait.`);
  return operator
    .follow(taken, { timeoutMs: timeout ?? 5 * MINUTE, onPending, signal: session.interruptible() })
    .catch((error: unknown) => {
      // The error alone would read as if the command had failed.
      note(`The command is stored for ${counted(taken.length)}, but they could not be followed.`);
      throw error;
    });
}
