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
  const found = path === '-' ? undefined : await stat(path).catch(throwFileError(path));
  if (found?.isFile()) return use(path);
  if (!found && process.stdin.isTTY) throw new InvalidInputError('Name a file, or pipe one in.');
  const folder = scratchFolder();
  try {
    const copy = join(folder, 'input');
    await pipeline(found ? createReadStream(path) : process.stdin, createWriteStream(copy)).catch(throwFileError(path));
    return await use(copy);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

const FILE_ERRORS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file or folder',
  EISDIR: 'it is a folder',
  EACCES: 'you lack the permission',
  EEXIST: 'it exists, and may be the only copy of an earlier export',
};

export const throwFileError =
  (path: string) =>
  (error: NodeJS.ErrnoException): never => {
    throw new InvalidInputError(`${path} cannot be used: ${FILE_ERRORS[error.code ?? ''] ?? error.message}.`);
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
