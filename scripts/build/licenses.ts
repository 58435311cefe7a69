import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';
import { ROOT } from '../../infra/local/paths.ts';
import { DIST } from './layout.ts';

const PACKAGE_FOLDER = /.*node_modules\/(@[^/]+\/)?[^/]+/;

/** The notices of the packages that these builds copied into dist/, which must travel with them. */
export function writeLicenses(...builds: Metafile[]): void {
  const inputs = builds.flatMap((build) => Object.keys(build.inputs));
  const folders = new Set(inputs.flatMap((input) => PACKAGE_FOLDER.exec(input)?.[0] ?? []));
  writeFileSync(join(DIST, 'THIRD-PARTY-LICENSES.txt'), [...folders].map(noticeOf).sort().join('\n'));
}

function noticeOf(folder: string): string {
  const name = folder.split('node_modules/').at(-1);
  const file = readdirSync(join(ROOT, folder)).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`${name} is copied into dist/, but has no license file.`);
  return `# ${name}\n\n${readFileSync(join(ROOT, folder, file), 'utf8').trim()}\n`;
}
