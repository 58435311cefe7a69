import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

/** Each verb becomes a chunk of its own, so that `--help` loads only the argument definitions. */
export async function bundleCommand(outdir: string): Promise<void> {
  await build({
    entryPoints: [fileURLToPath(new URL('../main.ts', import.meta.url))],
    outdir,
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node26',
    packages: 'external',
    logLevel: 'warning',
  });
}
