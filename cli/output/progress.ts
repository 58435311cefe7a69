import { SingleBar } from 'cli-progress';
import type {
  BulkOptions,
  Change,
  CommandReport,
  MessageOutcome,
  Report,
  SearchProgress,
} from '../../shared/operator/index.ts';
import type { Exit } from '../exit.ts';
import type { PaceOptions } from '../grammar/options.ts';
import type { Session } from '../session.ts';
import { counted, number, table } from './format.ts';
import { describeOutcomes, exitFor } from './outcomes.ts';
import { line, passingNote } from './terminal.ts';

export const showSearch = ({ read, matched }: SearchProgress): void =>
  passingNote(`Read ${counted(read)}, and ${number(matched)} match so far.`);

/** Runs a bulk verb with Ctrl-C, and with a bar if standard error is a terminal. */
export async function withProgress<R>(
  session: Session,
  { limit, rate, batchSize, dryRun }: PaceOptions,
  work: (options: BulkOptions, expect: (total: number | undefined) => void) => Promise<R>,
): Promise<R> {
  let total = 0;
  const bar = new SingleBar({
    clearOnComplete: true,
    format: ' {bar} {value} of {total}, {failed} failed, {duration_formatted}',
  });
  const onProgress: BulkOptions['onProgress'] = ({ done, skipped, failed }) => {
    if (!process.stderr.isTTY) return;
    const value = done + skipped + failed;
    if (value === 1) passingNote('');
    if (value === 1) bar.start(total, 0, { failed });
    bar.setTotal(Math.max(total, value));
    bar.update(value, { failed });
  };
  const expect = (count = 0) => {
    total = Math.min(count, limit ?? count);
  };
  // The bar takes over the line once it has started.
  const onSearch = (progress: SearchProgress) => bar.isActive || showSearch(progress);
  try {
    return await work(
      { limit, rate, batchSize, dryRun, onProgress, onSearch, signal: session.interruptible() },
      expect,
    );
  } finally {
    bar.stop();
  }
}

const PROBLEMS_SHOWN = 20;

const STOPPED = {
  aborted: 'It was interrupted.',
  faults: 'It stopped, because one message after another met a fault. Mend that first.',
};

export const leftOutNote = (count = 0): string[] =>
  count > 0
    ? [
        `Left out ${counted(count)} of kind id-conflict or out-of-order, which may repeat a commit. Check them, and ask for them by id or with --kind.`,
      ]
    : [];

function listed(heading: string, count: number, entries: readonly Change[], always = false): string[] {
  if (count === 0) return always ? [heading] : [];
  const shown = entries.slice(0, PROBLEMS_SHOWN).map(({ id, message }) => [id, message]);
  const more = count > shown.length ? [`and ${number(count - shown.length)} more. --json names up to 1,000.`] : [];
  return [heading, ...[...table([], shown), ...more].map((row) => `  ${row}`)];
}

/** Prints what a bulk verb did. `skipped` ends a sentence about those that needed nothing. `again` warns of a rerun. */
export async function answerWithReport(
  session: Session,
  report: Report & Partial<CommandReport> & { readonly outcomes?: readonly MessageOutcome[] | undefined },
  words: { readonly done: string; readonly skipped: string; readonly again?: string | undefined },
): Promise<Exit> {
  const { failed, problems, changed, leftOut, stopped, copiesLeft, queueOff, dryRun } = report;
  const { already = [], finishing, finishingFault = '', taken = [], outcomes, withSteps = 0, steps = [] } = report;
  const skipped = report.skipped - changed.length;
  const ids = taken.slice(0, PROBLEMS_SHOWN).map(({ id }) => line(id));
  const more = report.done > ids.length ? ` and ${number(report.done - ids.length)} more` : '';
  await session.answer(report, () => [
    dryRun ? `Dry run, so nothing was changed. It would have said: ${words.done}` : words.done,
    ...(outcomes ? describeOutcomes(outcomes) : ids.length > 0 ? [`  ${ids.join(', ')}${more}`] : []),
    ...listed(`Steps of tx.once, in ${counted(withSteps)}:`, withSteps, steps),
    ...(finishing > 0
      ? [line(`For ${number(finishing)} of them, the command is still finishing. ${finishingFault}`)]
      : []),
    ...(skipped > 0 ? listed(`Skipped ${counted(skipped)} ${words.skipped}`, already.length, already, true) : []),
    ...listed(`Skipped ${counted(changed.length)} that had changed:`, changed.length, changed),
    ...listed(`${counted(failed)} failed:`, failed, problems),
    ...leftOutNote(leftOut),
    ...(stopped ? [`${STOPPED[stopped]} ${words.again ?? 'Run it again to carry on.'}`] : []),
    ...(!stopped && failed > 0 && words.again ? [words.again] : []),
    ...(queueOff ? ['The queue is off, so nothing plays until you enable it.'] : []),
    ...(copiesLeft && !dryRun
      ? [`The supervisor will remove the old copies from the SQS dead queue (${number(copiesLeft)} left).`]
      : []),
  ]);
  if (stopped === 'aborted') return 'interrupted';
  if (failed > 0) return 'failed';
  const followed = exitFor(outcomes ?? []);
  return followed === 'ok' && changed.length > 0 ? 'refused' : followed;
}
