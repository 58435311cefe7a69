import { readFileSync } from 'node:fs';
import { join, posix, relative, sep } from 'node:path';
import { type BuildOptions, build, type Metafile, type Plugin } from 'esbuild';
import { ROOT } from '../../infra/local/paths.ts';
import { DIST } from './layout.ts';

const COMMON = {
  absWorkingDir: ROOT,
  outbase: ROOT,
  outdir: DIST,
  bundle: true,
  platform: 'node',
  // Much of it is bundled into Lambdas, whose default runtime is Node 24.
  target: 'node24',
  logLevel: 'warning',
  metafile: true,
} as const satisfies BuildOptions;

/**
 * One output file per source file, so that a user's bundler can tree-shake and lazy-load them as it would the source.
 */
export async function writeEsModules(entryPoints: readonly string[]): Promise<void> {
  const { modules } = await graphOf(entryPoints);
  await build({ ...COMMON, entryPoints: modules, format: 'esm', packages: 'external', plugins: [linkTo('.js')] });
}

/** For Jest, which can neither `require` an ES module nor `import()`. Packages that are only ES modules are copied in. */
export async function writeCommonJs(entryPoints: readonly string[]): Promise<Metafile> {
  const { modules, packages } = await graphOf(entryPoints);
  const copied = packages.filter(lacksCommonJs);
  const commonJs = { ...COMMON, format: 'cjs', outExtension: { '.js': '.cjs' } } as const;
  await build({
    ...commonJs,
    entryPoints: modules,
    packages: 'external',
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': '__filename' },
    plugins: [linkTo('.cjs', copied)],
  });
  const { metafile } = await build({
    ...commonJs,
    entryPoints: copied.map((name) => ({ in: name, out: copyOf(name) })),
    // Our modules import by Node's rule, that the default export of a CommonJS file is all of `module.exports`.
    footer: { js: 'module.exports = Object.assign(module.exports.default ?? {}, module.exports);' },
  });
  return metafile;
}

const copyOf = (name: string) => `vendor/${name}`;

/** Our modules that run, and the packages that they import. */
async function graphOf(entryPoints: readonly string[]) {
  const { metafile } = await build({
    ...COMMON,
    entryPoints: [...entryPoints],
    format: 'esm',
    packages: 'external',
    write: false,
  });
  const imports = Object.values(metafile.outputs).flatMap((output) => output.imports.map(({ path }) => path));
  const packages = imports.filter((path) => /^(@[^/]+\/)?[^/:]+$/.test(path));
  return { modules: Object.keys(metafile.inputs), packages: [...new Set(packages)] };
}

function lacksCommonJs(name: string): boolean {
  const { type, exports } = JSON.parse(readFileSync(join(ROOT, 'node_modules', name, 'package.json'), 'utf8'));
  return type === 'module' && !JSON.stringify(exports ?? {}).includes('"require"');
}

/** Keeps every import external, and points it at the built file. */
function linkTo(extension: string, copied: readonly string[] = []): Plugin {
  return {
    name: 'link',
    setup({ onResolve }) {
      onResolve({ filter: /./ }, ({ kind, path, resolveDir }) => {
        if (kind === 'entry-point') return undefined;
        if (path.startsWith('.')) return { path: path.replace(/\.ts$/, extension), external: true };
        if (!copied.includes(path)) return undefined;
        const copy = relative(resolveDir, join(ROOT, copyOf(path) + extension)).replaceAll(sep, posix.sep);
        return { path: `./${copy}`, external: true };
      });
    },
  };
}
