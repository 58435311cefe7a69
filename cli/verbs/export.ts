import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import type { BulkOptions } from '../../shared/operator/index.ts';
import type { Exit } from '../exit.ts';
import type { SelectionOptions } from '../grammar/options.ts';
import { throwFileError } from '../input/files.ts';
import { selectionOf } from '../input/selection.ts';
import { showSearch, withProgress } from '../output/progress.ts';
import { jsonOf, note, print } from '../output/terminal.ts';
import type { Session } from '../session.ts';
import { counted } from '../words.ts';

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
  // The preview gives the progress bar its total, and shows that the application can be reached before a file is made.
  // It leaves out a search of bodies, which would then run twice.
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
  const file = await open(output, 'wx', 0o600).catch(throwFileError(output));
  const failure = await withProgress(session, {}, (bulk, expect) => {
    expect(total);
    async function* text() {
      for await (const one of lines(bulk)) yield `${one}\n`;
    }
    return pipeline(text, file.createWriteStream(), { signal: bulk.signal }).catch((error: Error) => error);
  });
  if (failure) {
    note(`${output} is incomplete.`);
    if (failure.name === 'AbortError') return 'interrupted';
    throw failure;
  }
  await session.answer({ exported, output }, () => [`Exported ${counted(exported)} to ${output}.`]);
  return 'ok';
}
