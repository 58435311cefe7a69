import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { BundlingOptions } from 'aws-cdk-lib/aws-lambda-nodejs';
import { PACKAGE_CODE, RUNS_FROM_SOURCE } from './package-code.ts';

const BUNDLING: BundlingOptions = {
  // The runtime's own copy of the SDK is slower to load, and changes without a deploy.
  bundleAwsSDK: true,
  // Only the SDK's ES modules can be tree-shaken.
  mainFields: ['module', 'main'],
  // Names stay, for stack traces and for errors that are named after their class. `minify` with `keepNames` would
  // keep them too, but slows the making of every closure.
  esbuildArgs: { '--minify-whitespace': true, '--minify-syntax': true },
  // Node reads it only with --enable-source-maps, which adds about a third to a cold start.
  sourceMap: true,
  sourcesContent: false,
};

const SDK_FOLDER = join(PACKAGE_CODE, 'shared/aws/sdk');

/** The SDK imports these only if the environment has no credentials, and Lambda's always has. */
const CREDENTIAL_PROVIDERS = [
  ...['http', 'ini', 'process', 'sso', 'web-identity'].map((name) => `@aws-sdk/credential-provider-${name}`),
  '@smithy/credential-provider-imds',
];

/** It runs in a process of its own, since the CDK's only hook after bundling is a shell command. */
export const SPLIT_SCRIPT = join(PACKAGE_CODE, 'infra', RUNS_FROM_SOURCE ? 'split-sdk.mjs' : 'split-sdk.js');

/** The user's options over ours. */
export function bundlingOf(given: BundlingOptions = {}): BundlingOptions {
  const merged = { ...BUNDLING, ...given, esbuildArgs: { ...BUNDLING.esbuildArgs, ...given.esbuildArgs } };
  return canSplit(given) ? withSplitSdk(merged) : merged;
}

/**
 * Leaves the clients in `shared/aws/sdk/` and the credential providers out of the bundle, and puts them in a file beside
 * it. Node parses all of a file when it loads it, and most batches use none of them.
 */
function withSplitSdk(options: BundlingOptions): BundlingOptions {
  const { commandHooks: hooks, target, mainFields, sourceMap } = options;
  const externals = [`${SDK_FOLDER}/*`, ...CREDENTIAL_PROVIDERS].map((path) => [`--external:${path}`, true]);
  const settings = JSON.stringify({
    folder: SDK_FOLDER,
    packages: CREDENTIAL_PROVIDERS,
    target,
    mainFields,
    sourcemap: sourceMap,
  });
  return {
    ...options,
    esbuildArgs: { ...options.esbuildArgs, ...Object.fromEntries(externals) },
    commandHooks: {
      beforeBundling: (input, output) => hooks?.beforeBundling(input, output) ?? [],
      beforeInstall: (input, output) => hooks?.beforeInstall(input, output) ?? [],
      afterBundling: (input, output) => [
        [process.execPath, SPLIT_SCRIPT, output, settings].map(quoted).join(' '),
        ...(hooks?.afterBundling(input, output) ?? []),
      ],
    },
  };
}

const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/** The options that the second file either follows or has no use for. */
const SPLITTABLE: ReadonlySet<string> = new Set<keyof BundlingOptions>([
  'assetHash',
  'banner',
  'charset',
  'commandHooks',
  'define',
  'environment',
  'externalModules',
  'footer',
  'keepNames',
  'loader',
  'logLevel',
  'mainFields',
  'metafile',
  'minify',
  'nodeModules',
  'sourceMap',
  'sourcesContent',
  'target',
  'tsconfig',
]);

/** Any other option may bear on how or where the SDK is bundled, so it gets a single file. */
function canSplit(given: BundlingOptions): boolean {
  const { externalModules = [], nodeModules = [] } = given;
  return (
    Object.entries(given).every(([name, value]) => value === undefined || SPLITTABLE.has(name)) &&
    ![...externalModules, ...nodeModules].some((name) => /^(@aws|@smithy|@?\*|sqs-antidote)/.test(name)) &&
    process.platform !== 'win32' &&
    hasEsbuild()
  );
}

/** Without it the CDK bundles in Docker, where our script is out of reach. */
function hasEsbuild(): boolean {
  try {
    createRequire(SPLIT_SCRIPT).resolve('esbuild');
    return true;
  } catch {
    return false;
  }
}
