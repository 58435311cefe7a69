// Needs the development dependencies, so nothing that is published may import it.
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build, type Metafile } from 'esbuild';
import { type PageFiles, pageFolder } from './page-files.ts';

const OPTIONS = {
  absWorkingDir: fileURLToPath(new URL('../..', import.meta.url)),
  entryPoints: ['main.tsx', 'index.html', 'icon.svg'].map((name) => `cli/console/page/${name}`),
  loader: { '.html': 'copy', '.svg': 'copy' },
  outdir: pageFolder(),
  bundle: true,
  minify: true,
  format: 'esm',
  target: ['chrome123', 'firefox120', 'safari17.5'],
} satisfies BuildOptions;

/** For the package. The result names the libraries that went in, whose licenses must go along. */
export async function writePage(): Promise<Metafile> {
  return (await build({ ...OPTIONS, metafile: true })).metafile;
}

/** For `npm run dev` and the tests, which need no build and must not disturb one. */
export async function bundlePage(): Promise<PageFiles> {
  const { outputFiles } = await build({ ...OPTIONS, write: false });
  return new Map(outputFiles.map(({ path, text }) => [basename(path), text]));
}
