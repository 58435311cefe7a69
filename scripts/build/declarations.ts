import ts from 'typescript';
import { ROOT } from '../../infra/local/paths.ts';
import { DIST, TSCONFIG } from './layout.ts';

const RELATIVE_IMPORT = /(['"])(\.\.?\/[^'"]+)\.ts\1/g;

/** Writes each module's `.d.ts` and `.d.cts`. Checking is left to `npm run typecheck`, as it would slow every install. */
export function writeDeclarations(entryPoints: readonly string[]): void {
  const { options } = ts.convertCompilerOptionsFromJson(TSCONFIG.compilerOptions, ROOT);
  const program = ts.createProgram(entryPoints, {
    ...options,
    paths: undefined,
    noEmit: false,
    noCheck: true,
    declaration: true,
    emitDeclarationOnly: true,
    rootDir: ROOT,
    outDir: DIST,
  });
  const { diagnostics } = program.emit(undefined, (file, text) => {
    ts.sys.writeFile(file, text.replace(RELATIVE_IMPORT, '$1$2.js$1'));
    ts.sys.writeFile(file.replace(/\.ts$/, '.cts'), text.replace(RELATIVE_IMPORT, '$1$2.cjs$1'));
  });
  if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options)));
}
