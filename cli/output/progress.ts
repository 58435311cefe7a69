import { SingleBar } from 'cli-progress';
import type { BulkOptions, SearchProgress } from '../../shared/operator/index.ts';
import type { PaceOptions } from '../grammar/options.ts';
import type { Session } from '../session.ts';
import { counted, figure } from '../words.ts';
import { note, showProgressLine } from './terminal.ts';

export const showSearch = ({ read, matched }: SearchProgress): void =>
  showProgressLine(`Read ${counted(read)}, and ${figure(matched)} match so far.`);

/** Runs a bulk verb with Ctrl-C, and with a bar if standard error is a terminal. */
export async function withProgress<R>(
  session: Session,
  { limit, rate, batchSize, dryRun }: PaceOptions,
  work: (options: BulkOptions, expect: (total: number | undefined) => void) => Promise<R>,
): Promise<R> {
  let [total, doneSoFar] = [0, 0];
  const bar = new SingleBar({
    clearOnComplete: true,
    format: ' {bar} {value} of {total}, {failed} failed, {duration_formatted}',
  });
  const onProgress: BulkOptions['onProgress'] = ({ done, skipped, failed }) => {
    doneSoFar = done;
    if (!process.stderr.isTTY) return;
    const value = done + skipped + failed;
    if (value === 1) {
      showProgressLine('');
      bar.start(total, 0, { failed });
    }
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
  } catch (error) {
    bar.stop();
    // The error alone would read as if nothing had been changed.
    if (doneSoFar > 0 && !dryRun && !session.json)
      note(`The command had already taken effect for ${counted(doneSoFar)}.`);
    throw error;
  } finally {
    bar.stop();
  }
}
