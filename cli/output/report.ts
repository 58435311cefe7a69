import type { Change, CommandReport, MessageOutcome, Report } from '../../shared/operator/index.ts';
import type { Exit } from '../exit.ts';
import type { Session } from '../session.ts';
import { counted, figure } from '../words.ts';
import { indented } from './format.ts';
import { describeOutcomes, exitFor } from './outcomes.ts';
import { table } from './table.ts';
import { line } from './terminal.ts';

const MESSAGES_SHOWN = 20;

const STOPPED = {
  aborted: 'It was interrupted.',
  faults: 'It stopped, because one message after another met a fault. Fix that first.',
};

export const leftOutNote = (count = 0): string[] =>
  count > 0
    ? [
        `Left out ${counted(count)} of kind id-conflict or out-of-order, which may repeat a commit. Check them, and ask for them by id or with --kind.`,
      ]
    : [];

/** Names the first few of `count` messages, each with its note. */
function namedRows(count: number, entries: readonly Change[]): string[] {
  if (count === 0) return [];
  const shown = entries.slice(0, MESSAGES_SHOWN).map(({ id, message }) => [id, message]);
  const more = count > shown.length ? [`and ${figure(count - shown.length)} more. --json names up to 1,000.`] : [];
  return [...table([], shown), ...more].flatMap(indented);
}

const section = (heading: string, count: number, entries: readonly Change[]): string[] =>
  count > 0 ? [heading, ...namedRows(count, entries)] : [];

/** Prints what a bulk verb did. `skipped` ends a sentence about those that needed nothing. `again` warns of a rerun. */
export async function answerWithReport(
  session: Session,
  report: Report & Partial<CommandReport> & { readonly outcomes?: readonly MessageOutcome[] | undefined },
  words: { readonly done: string; readonly skipped: string; readonly again?: string | undefined },
): Promise<Exit> {
  const { failed, problems, changed, leftOut, stopped, copiesLeft, queueOff, dryRun } = report;
  const { already = [], finishing, finishingFault = '', taken = [], outcomes, withSteps = 0, steps = [] } = report;
  const skipped = report.skipped - changed.length;
  const ids = taken.slice(0, MESSAGES_SHOWN).map(({ id }) => line(id));
  const more = report.done > ids.length ? ` and ${figure(report.done - ids.length)} more` : '';
  await session.answer(report, () => [
    dryRun ? `Dry run, so nothing was changed. It would have said: ${words.done}` : words.done,
    ...(outcomes ? describeOutcomes(outcomes) : ids.length > 0 ? [`  ${ids.join(', ')}${more}`] : []),
    ...section(`Steps of tx.once, in ${counted(withSteps)}:`, withSteps, steps),
    ...(finishing > 0
      ? [line(`For ${figure(finishing)} of them, the command is still finishing. ${finishingFault}`)]
      : []),
    ...(skipped > 0 ? [`Skipped ${counted(skipped)} ${words.skipped}`, ...namedRows(already.length, already)] : []),
    ...section(`Skipped ${counted(changed.length)} that had changed:`, changed.length, changed),
    ...section(`${counted(failed)} failed:`, failed, problems),
    ...leftOutNote(leftOut),
    ...(stopped ? [`${STOPPED[stopped]} ${words.again ?? 'Run it again to carry on.'}`] : []),
    ...(!stopped && failed > 0 && words.again ? [words.again] : []),
    ...(queueOff ? ['The queue is off, so nothing plays until you enable it.'] : []),
    ...(copiesLeft && !dryRun
      ? [`The supervisor will remove the old copies from the SQS dead queue (${figure(copiesLeft)} left).`]
      : []),
  ]);
  if (stopped === 'aborted') return 'interrupted';
  if (failed > 0) return 'failed';
  const followed = exitFor(outcomes ?? []);
  return followed === 'ok' && changed.length > 0 ? 'refused' : followed;
}
