import { createReadStream, createWriteStream, mkdtempSync, rmSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { InvalidInputError } from '../../shared/operator/index.ts';

/** A folder that only this user can read, since bodies go in it. */
export const scratchFolder = (): string => mkdtempSync(join(tmpdir(), 'sqs-antidote-'));

/** Gives `use` a path that can be read more than once. A pipe is copied to a scratch file for that. */
export async function withFile<T>(path: string, use: (path: string) => Promise<T>): Promise<T> {
  const found = path === '-' ? undefined : await stat(path).catch(unusable(path));
  if (found?.isFile()) return use(path);
  if (!found && process.stdin.isTTY) throw new InvalidInputError('Name a file, or pipe one in.');
  const folder = scratchFolder();
  try {
    const copy = join(folder, 'input');
    await pipeline(found ? createReadStream(path) : process.stdin, createWriteStream(copy)).catch(unusable(path));
    return await use(copy);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const TROUBLES: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file or folder',
  EISDIR: 'it is a folder',
  EACCES: 'you lack the permission',
  EEXIST: 'it exists, and may be the only copy of an earlier export',
};

export const unusable =
  (path: string) =>
  (error: NodeJS.ErrnoException): never => {
    throw new InvalidInputError(`${path} cannot be used: ${TROUBLES[error.code ?? ''] ?? error.message}.`);
  };

/** It drops a byte-order mark. */
const UTF8 = new TextDecoder('utf-8', { fatal: true });

export function textIn(bytes: Uint8Array, what: string): string {
  try {
    return UTF8.decode(bytes);
  } catch {
    throw new InvalidInputError(`${what} is not UTF-8. Save the file as UTF-8.`);
  }
}

export const readText = async (path: string): Promise<string> => textIn(await readFile(path), 'The text');

/** SQS takes 1 MiB. This leaves room for escapes, and for the ten messages that one receive can return. */
export const MAX_VALUE_BYTES = 16 * 1024 * 1024;

/** Gathers the bytes of one line or value, and refuses it as soon as it is too large. */
export class Gathered {
  #pieces: Buffer[] = [];
  #bytes = 0;

  add(piece: Buffer, label: () => string): void {
    this.#pieces.push(piece);
    this.#bytes += piece.length;
    if (this.#bytes <= MAX_VALUE_BYTES) return;
    throw new InvalidInputError(`${label()} is larger than 16 MiB, and SQS takes 1 MiB. Nothing was sent.`);
  }

  /** Returns the text so far, and starts again. */
  take(label: string): string {
    const bytes = Buffer.concat(this.#pieces);
    [this.#pieces, this.#bytes] = [[], 0];
    return textIn(bytes, label);
  }
}

/** Not `readline`, which has no limit on a line, and in newer Nodes breaks text at U+2028, which JSON allows in a string. */
export async function* linesOf(path: string): AsyncGenerator<{ text: string; number: number }> {
  const line = new Gathered();
  let number = 1;
  let endedInReturn = false;
  const label = () => `Line ${number}`;
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    const bytes = chunk.toString('latin1');
    let start = endedInReturn && bytes.startsWith('\n') ? 1 : 0;
    for (const { 0: ending, index } of bytes.matchAll(/\r\n?|\n/g)) {
      if (index < start) continue;
      line.add(chunk.subarray(start, index), label);
      yield { text: line.take(label()), number: number++ };
      start = index + ending.length;
    }
    line.add(chunk.subarray(start), label);
    endedInReturn = bytes.endsWith('\r');
  }
  yield { text: line.take(label()), number };
}
