// Usage: node split-sdk.mjs OUTPUT_FOLDER SETTINGS
//
// Finishes a bundle that was made with `settings.folder` left external. The modules that it imports from there go into
// one file beside it, so that they share a copy of the SDK's core. Each still starts only on first use.
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join, parse } from 'node:path';

const SDK_FILE = 'sdk.cjs';
const IMPORT = /(?:import|require)\("(\.[^"]*\/shared\/aws\/sdk\/[^"/]+)"\)/g;

const [output, settings] = process.argv.slice(2);
const { folder, ...options } = JSON.parse(settings);
const bundle = join(output, 'index.js');

const loaders = new Set();
const code = readFileSync(bundle, 'utf8').replace(IMPORT, (call, path) => {
  const name = JSON.stringify(parse(path).name);
  loaders.add(`exports[${name}] = () => require(${JSON.stringify(`./${basename(path)}`)});`);
  // The same length keeps the source map's columns right.
  return `require("./${SDK_FILE}")[${name}]()`.padEnd(call.length);
});

if (loaders.size > 0) {
  const { build } = await import('esbuild');
  await build({
    ...options,
    stdin: { contents: [...loaders].join('\n'), resolveDir: folder },
    outfile: join(output, SDK_FILE),
    bundle: true,
    platform: 'node',
    minifyWhitespace: true,
    minifySyntax: true,
    sourcesContent: false,
    logLevel: 'error',
  });
  writeFileSync(bundle, code);
}
