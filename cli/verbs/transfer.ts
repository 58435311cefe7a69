import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { type BulkOptions, InvalidInputError } from '../../shared/operator/index.ts';
import type { Exit } from '../exit.ts';
import type { PaceOptions, SelectionOptions } from '../grammar/options.ts';
import { draftsIn } from '../input/drafts.ts';
import { unusable, withFile } from '../input/files.ts';
import { selectionOf } from '../input/selection.ts';
import { counted, number } from '../output/format.ts';
import { answerWithReport, showSearch, withProgress } from '../output/progress.ts';
import { jsonOf, note, print } from '../output/terminal.ts';
import type { Session } from '../session.ts';

export async function send(
  session: Session,
  app: string,
  file: string | undefined,
  options: PaceOptions & { bodies?: boolean; newIds?: boolean },
): Promise<Exit> {
  const { bodies, newIds } = options;
  const report = await withFile(file ?? '-', (path) =>
    withProgress(session, options, (bulk, onChecked) =>
      session.operator(app).send(() => draftsIn(path, bodies), { ...bulk, newIds, onChecked }),
    ),
  );
  const { sent, replayed, edited, editedInPlace } = report;
  const changes = edited > 0 ? `, ${number(edited)} of them with your changes` : '';
  const inPlace =
    editedInPlace > 0 ? ` Edited ${number(editedInPlace)} that had been waiting, paused, parked or scheduled.` : '';
  return answerWithReport(session, report, {
    done: `Sent ${counted(sent)}${replayed > 0 ? `, and replayed ${number(replayed)} that had been dead or discarded${changes}` : ''}.${inPlace}`,
    skipped: `that ${app} has already finished or is still playing. --new-ids would play them a second time.`,
    again: newIds ? 'Another run with --new-ids would play those that were sent a second time.' : undefined,
  });
}

export async function exportMessages(
  session: Session,
  app: string,
  ids: string[],
  options: SelectionOptions & { limit?: number; output?: string },
): Promise<Exit> {
  const { output, limit } = options;
  const selection = selectionOf(app, ids, { ...options, all: ids.length === 0 || options.all });
  const operator = session.operator(app);
  const asArray = output === undefined ? session.json : output.endsWith('.json');
  // This also shows that the application can be reached, before a file is made.
  // A search of bodies is not run twice for the sake of a total.
  const searches = options.where !== undefined || options.body !== undefined;
  const { total } = await operator.preview(searches ? { ids: [] } : selection, {
    limit: output !== undefined && process.stderr.isTTY ? limit : 1,
  });
  let exported = 0;

  async function* lines({ onProgress, onSearch, signal }: BulkOptions): AsyncGenerator<string> {
    if (asArray) yield '[';
    for await (const message of operator.export(selection, { limit, onSearch, signal })) {
      yield (asArray && exported > 0 ? ',' : '') + jsonOf(message);
      exported++;
      onProgress?.({ done: exported, skipped: 0, failed: 0 });
    }
    if (asArray) yield ']';
  }

  if (output === undefined) {
    for await (const text of lines({ onSearch: showSearch })) await print(text);
    if (process.stderr.isTTY) note(`Exported ${counted(exported)}.`);
    return 'ok';
  }
  const file = await open(output, 'wx', 0o600).catch(unusable(output));
  const failure = await withProgress(session, {}, (bulk, expect) => {
    expect(total);
    async function* text() {
      for await (const one of lines(bulk)) yield `${one}\n`;
    }
    return pipeline(text, file.createWriteStream(), { signal: bulk.signal });
  }).catch((error: Error) => error);
  if (failure) {
    note(`${output} is incomplete.`);
    if (failure.name === 'AbortError') return 'interrupted';
    throw failure;
  }
  await session.answer({ exported, output }, () => [`Exported ${counted(exported)} to ${output}.`]);
  return 'ok';
}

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
