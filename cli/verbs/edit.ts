import { spawnSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Attributes } from '../../shared/operator/browser.ts';
import {
  type CommandResult,
  InvalidInputError,
  type MessageDetail,
  OrderRefusedError,
  readableBody,
} from '../../shared/operator/index.ts';
import type { Exit } from '../exit.ts';
import { readText, scratchFolder, withFile } from '../input/files.ts';
import { answerWithResult } from '../output/result.ts';
import { note } from '../output/terminal.ts';
import type { Session } from '../session.ts';

interface Options {
  readonly file?: string;
  readonly attribute?: string[];
  readonly removeAttribute?: string[];
  readonly forget?: string[];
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
  const { replay, forget } = options;
  async function apply(text?: string): Promise<CommandResult> {
    const edited = text === undefined ? undefined : asBody(text, body ?? '', options);
    const result = await operator.command({ verb: 'edit', id, body: edited, attributes, forget, revision, replay });
    // Thrown here, so that what was typed in the editor is kept.
    if (result.result === 'not-done') throw new OrderRefusedError(result.message);
    return result;
  }

  let result: CommandResult;
  if (options.file !== undefined) result = await apply(await withFile(options.file, readText));
  else result = attributes || forget ? await apply() : await inEditor(body, apply);
  // Leaving the editor without saving is how people back out, so an unchanged message is not replayed.
  return answerWithResult(session, result, (edited) => ({ id, edited, replayed: edited && replay === true }));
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
    if (dataType.startsWith('Binary') && Buffer.from(value ?? '', 'base64').toString('base64') !== value) {
      throw new InvalidInputError(`${JSON.stringify(name)} is a binary attribute, so write its value in base64.`);
    }
    attributes.set(name, { dataType, [dataType.startsWith('Binary') ? 'binaryValue' : 'stringValue']: value });
  }
  return Object.fromEntries(attributes);
}

/** Removes the line endings that editors add, and refuses an edit that breaks a JSON body. */
function asBody(text: string, old: string, { force }: Options): string {
  const lines = old.includes('\r') ? text : text.replaceAll('\r\n', '\n');
  const body = old.endsWith('\n') ? lines : lines.replace(/\r?\n$/, '');
  if (!force && readableBody(old).kind === 'json' && readableBody(body).kind !== 'json') {
    throw new InvalidInputError('The body was JSON, and the new one is not. Fix it, or add --force.');
  }
  return body;
}

/** The editor is a shell command, as it is for git, so `code --wait` works. */
async function inEditor(body: string, save: (text: string) => Promise<CommandResult>): Promise<CommandResult> {
  const { VISUAL, EDITOR } = process.env;
  if (!VISUAL && !EDITOR && !process.stdin.isTTY) throw new InvalidInputError('Give --file, or set EDITOR.');
  const editor = VISUAL || EDITOR || (process.platform === 'win32' ? 'notepad' : 'vi');
  const { kind } = readableBody(body);
  const folder = scratchFolder();
  const path = join(folder, `body.${kind === 'json' || kind === 'xml' ? kind : 'txt'}`);
  writeFileSync(path, body);

  const { status } = spawnSync(`${editor} "${path}"`, { shell: true, stdio: 'inherit' });
  const remove = () => rmSync(folder, { recursive: true, force: true });
  if (status !== 0) {
    remove();
    throw new OrderRefusedError(`${editor} failed, so nothing was changed. Check EDITOR, or give --file.`);
  }
  const result = await readText(path)
    .then(save)
    .catch((error: unknown) => {
      note(`Your edit is kept in ${path}, for --file.`);
      throw error;
    });
  remove();
  return result;
}
