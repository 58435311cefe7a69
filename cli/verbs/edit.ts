import { spawnSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Attributes } from '../../shared/operator/browser.ts';
import { InvalidInputError, type MessageDetail, OrderRefusedError, readableBody } from '../../shared/operator/index.ts';
import type { Exit } from '../exit.ts';
import { readText, scratchFolder, withFile } from '../input/files.ts';
import { note } from '../output/terminal.ts';
import type { Session } from '../session.ts';

interface Options {
  readonly file?: string;
  readonly attribute?: string[];
  readonly removeAttribute?: string[];
  readonly force?: boolean;
  readonly replay?: boolean;
}

export async function edit(session: Session, app: string, id: string, options: Options): Promise<Exit> {
  const operator = session.operator(app);
  const message = await operator.show(id);
  const { body, revision, status } = message;
  if (body === undefined || status === 'committed' || status === 'compensated') {
    throw new OrderRefusedError(`It is already ${status}.`);
  }
  const attributes = changedAttributes(message, options);
  const { replay } = options;
  const save = (text: string) => operator.edit(id, { body: asBody(text, body, options), attributes, revision, replay });

  let edited: boolean;
  if (options.file !== undefined) edited = await save(await withFile(options.file, readText));
  else edited = attributes ? await operator.edit(id, { attributes, revision, replay }) : await inEditor(body, save);

  // Leaving the editor without saving is how people back out.
  const replayed = edited && options.replay === true;
  const outcome = replayed ? 'Edited and replayed.' : `Edited. It is still ${status}.`;
  await session.answer({ id, edited, replayed }, () => [
    edited ? `${outcome} The original is kept.` : 'Nothing differs, so nothing was done.',
  ]);
  return 'ok';
}

function changedAttributes(
  message: MessageDetail,
  { attribute = [], removeAttribute = [] }: Options,
): Attributes | undefined {
  if (attribute.length + removeAttribute.length === 0) return undefined;
  const attributes = new Map(Object.entries(message.attributes ?? {}));
  for (const name of removeAttribute) {
    if (!attributes.delete(name)) throw new InvalidInputError(`It has no attribute ${JSON.stringify(name)}.`);
  }
  for (const pair of attribute) {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined) throw new InvalidInputError('Write --attribute as name=value.');
    const dataType = attributes.get(name)?.dataType ?? 'String';
    attributes.set(name, { dataType, [dataType.startsWith('Binary') ? 'binaryValue' : 'stringValue']: value });
  }
  return Object.fromEntries(attributes);
}

/** Removes the line endings that editors add, and refuses an edit that breaks a JSON body. */
function asBody(text: string, old: string, { force }: Options): string {
  const lines = old.includes('\r') ? text : text.replaceAll('\r\n', '\n');
  const body = old.endsWith('\n') ? lines : lines.replace(/\r?\n$/, '');
  if (!force && readableBody(old).kind === 'json' && readableBody(body).kind !== 'json') {
    throw new InvalidInputError('The body was JSON, and the new one is not. Mend it, or add --force.');
  }
  return body;
}

/** The editor is a shell command, as it is for git, so `code --wait` works. */
async function inEditor(body: string, save: (text: string) => Promise<boolean>): Promise<boolean> {
  const { VISUAL, EDITOR } = process.env;
  if (!VISUAL && !EDITOR && !process.stdin.isTTY) throw new InvalidInputError('Give --file, or set EDITOR.');
  const editor = VISUAL || EDITOR || (process.platform === 'win32' ? 'notepad' : 'vi');
  const { kind } = readableBody(body);
  const folder = scratchFolder();
  const path = join(folder, `body.${kind === 'json' || kind === 'xml' ? kind : 'txt'}`);
  writeFileSync(path, body);

  const { status } = spawnSync(`${editor} "${path}"`, { shell: true, stdio: 'inherit' });
  const edited =
    status === 0 &&
    (await readText(path)
      .then(save)
      .catch((error: unknown) => {
        note(`Your edit is kept in ${path}, for --file.`);
        throw error;
      }));
  rmSync(folder, { recursive: true, force: true });
  if (status !== 0)
    throw new OrderRefusedError(`${editor} failed, so nothing was changed. Check EDITOR, or give --file.`);
  return edited;
}
