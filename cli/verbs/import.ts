import { InvalidInputError } from '../../shared/operator/index.ts';
import type { Exit } from '../exit.ts';
import type { PaceOptions } from '../grammar/options.ts';
import { withProgress } from '../output/progress.ts';
import { answerWithReport } from '../output/report.ts';
import type { Session } from '../session.ts';
import { counted } from '../words.ts';

export async function importQueue(
  session: Session,
  app: string,
  options: PaceOptions & { fromQueue: string },
): Promise<Exit> {
  const { fromQueue, limit, dryRun } = options;
  if (fromQueue === '') throw new InvalidInputError('--from-queue is empty.');
  const operator = session.operator(app);
  const { done: estimate } = await operator.import({ fromQueue, limit, dryRun: true });
  if (!dryRun) {
    await session.confirm([
      `This will take about ${counted(estimate)} out of ${fromQueue}, and keep them as dead messages of ${app}.`,
      'Each is announced as dead-lettered. In a FIFO application, each holds its conversation until it is replayed or discarded.',
    ]);
  }
  const report = await withProgress(session, options, (bulk, expect) => {
    expect(estimate);
    return operator.import({ ...bulk, fromQueue });
  });
  const { done, skipped, left } = report;
  const rest = left > 0 ? ` ${fromQueue} still has about ${counted(left)}, so do not delete it.` : '';
  const exit = await answerWithReport(session, report, {
    done: `Imported ${dryRun ? 'about ' : ''}${counted(done)}.${rest}`,
    skipped: `that ${app} already had, and deleted them from ${fromQueue}.`,
  });
  const isUnfinished = left > 0 && !dryRun && done + skipped !== limit;
  return exit === 'ok' && isUnfinished ? 'failed' : exit;
}
