import { globSync } from 'node:fs';
import { mkdtempDisposable, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { ROOT } from '../../infra/local/paths.ts';
import { DIST } from './layout.ts';

const RELATIVE_IMPORT = /(['"])(\.\.?\/[^'"]+)\.ts\1/g;

/** Writes each module's `.d.ts` and `.d.cts`. Checking is left to `npm run typecheck`, as it would slow every install. */
export async function writeDeclarations(entryPoints: readonly string[]): Promise<void> {
  for (const file of await emit(entryPoints)) {
    const text = await readFile(file, 'utf8');
    await writeFile(file, text.replace(RELATIVE_IMPORT, '$1$2.js$1'));
    await writeFile(file.replace(/\.ts$/, '.cts'), text.replace(RELATIVE_IMPORT, '$1$2.cjs$1'));
  }
}

/** Resolves to the files that the compiler wrote. */
async function emit(files: readonly string[]): Promise<string[]> {
  const compilerOptions = {
    noEmit: false,
    noCheck: true,
    declaration: true,
    emitDeclarationOnly: true,
    paths: {},
    typeRoots: [join(ROOT, 'node_modules/@types')],
    rootDir: ROOT,
    outDir: DIST,
  };
  await using project = await mkdtempDisposable(join(tmpdir(), 'sqs-antidote-'));
  const config = { extends: join(ROOT, 'tsconfig.json'), compilerOptions, files, include: [] };
  await writeFile(join(project.path, 'tsconfig.json'), JSON.stringify(config));
  await execa('tsc', ['--project', project.path], { preferLocal: true, localDir: ROOT });
  return globSync('**/*.d.ts', { cwd: DIST }).map((file) => join(DIST, file));
}
