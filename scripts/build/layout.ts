import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../infra/local/paths.ts';

/** It mirrors the source: `a/b.ts` becomes `a/b.js` and `a/b.cjs`, each with its declarations. */
export const DIST = join(ROOT, 'dist');

export const TSCONFIG: { compilerOptions: { paths: Record<string, [string]> } } = JSON.parse(
  readFileSync(join(ROOT, 'tsconfig.json'), 'utf8'),
);

export const ENTRY_POINTS = Object.values(TSCONFIG.compilerOptions.paths).map(([file]) => join(ROOT, file));
