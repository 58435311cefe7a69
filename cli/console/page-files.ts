import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SettingsError } from '../../shared/operator/browser.ts';

/** The built page, by file name. It is served from memory, so no request can name a path on disk. */
export type PageFiles = ReadonlyMap<string, string>;

/** The same folder whether this file runs as source or from `dist`. */
export function pageFolder(): string {
  let root = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(root, 'package.json')) && root !== dirname(root)) root = dirname(root);
  return join(root, 'dist', 'console');
}

export function prebuiltPage(): PageFiles {
  const folder = pageFolder();
  if (!existsSync(folder)) throw new SettingsError("The console's page has not been built. Run npm run build.");
  return new Map(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
}
