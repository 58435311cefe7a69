// Usage: node split-sdk.mjs OUTPUT_FOLDER SETTINGS
//
// Finishes a bundle that was made with our `settings.folder` and the SDK's `settings.packages` left external. What it
// imports from those goes into one file beside it, with one copy of the SDK's core. Each module starts on first use.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';

const SDK_FILE = 'sdk.cjs';

const [output, settings] = process.argv.slice(2);
const { folder, packages, ...options } = JSON.parse(settings);
const bundle = join(output, 'index.js');
const external = new RegExp(
  `(import|require)\\("(\\.[^"]*/shared/aws/sdk/[^"/]+|(?:${packages.join('|')})(?:/[^"]*)?)"\\)`,
  'g',
);

const loaders = new Map();
const code = readFileSync(bundle, 'utf8').replace(external, (call, kind, path) => {
  const target = JSON.stringify(path.startsWith('.') ? join(folder, basename(path)) : path);
  const loader = `${kind === 'import' ? 'async ' : ''}() => require(${target})`;
  if (!loaders.has(loader)) loaders.set(loader, `load${loaders.size}`);
  // The same length keeps the source map's columns right.
  return `require("./${SDK_FILE}").${loaders.get(loader)}()`.padEnd(call.length);
});

/** A package manager may let only the SDK's own chain of credential providers see those packages. */
function folderOfProviders() {
  const client = createRequire(import.meta.url).resolve('@aws-sdk/client-dynamodb');
  return dirname(createRequire(client).resolve('@aws-sdk/credential-provider-node'));
}

if (loaders.size > 0) {
  const { build } = await import('esbuild');
  const contents = Array.from(loaders, ([loader, name]) => `exports.${name} = ${loader};`).join('\n');
  await build({
    ...options,
    stdin: { contents, resolveDir: folderOfProviders() },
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
