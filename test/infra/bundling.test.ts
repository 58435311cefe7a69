import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Stack } from 'aws-cdk-lib';
import { OutputFormat } from 'aws-cdk-lib/aws-lambda-nodejs';
import { expect, test } from 'vitest';
import { example } from '../../examples/common.ts';
import { createFunction } from '../../infra/functions.ts';
import { application, newApp } from './synth.ts';

test('the player and the supervisor are bundled with the SDK as ES modules, and without the CDK', () => {
  const app = newApp({ 'aws:cdk:bundling-stacks': ['**'] });
  application({ player: { entry: example('bank/player.ts') } }, new Stack(app, 'Test'));
  const { directory } = app.synth();

  const bundles = readdirSync(directory).filter((name) => name.startsWith('asset.'));
  expect(bundles).toHaveLength(2);
  for (const bundle of bundles) {
    const { sources } = JSON.parse(readFileSync(join(directory, bundle, 'index.js.map'), 'utf8'));
    expect(sources).toContainEqual(expect.stringContaining('@aws-sdk/client-dynamodb/dist-es/'));
    expect(sources).not.toContainEqual(expect.stringMatching(/aws-cdk-lib|node_modules\/constructs/));
  }
});

function bundlePlayer(bundling?, entry = example('bank/player.ts')) {
  const app = newApp({ 'aws:cdk:bundling-stacks': ['**'] });
  const props = { entry, bundling };
  const fn = createFunction(new Stack(app, 'Test'), 'Player', props, { timeoutMs: 1000 });
  return (file) => join(app.outdir, fn.node.findChild('Code').assetPath, file);
}

const clientsIn = (map) => new Set(readFileSync(map, 'utf8').match(/(?<=@aws-sdk\/client-)[\w-]+(?=\/dist-es)/g));

test("every client but DynamoDB's is in a second file, which has all that the bundle asks of it", async () => {
  const pathOf = bundlePlayer();
  expect([...clientsIn(pathOf('index.js.map'))]).toEqual(['dynamodb']);
  const sdk = createRequire(import.meta.url)(pathOf('sdk.cjs'));
  const code = readFileSync(pathOf('index.js'), 'utf8');
  const asked = [...code.matchAll(/require\("\.\/sdk\.cjs"\)\.(\w+)\(\)/g)].map(([, name]) => name);
  expect(new Set(asked)).toEqual(new Set(Object.keys(sdk)));
  expect(code).not.toMatch(/import\("\./);
  const modules = await Promise.all(Object.values(sdk).map((load) => load()));
  expect(modules.flatMap(Object.keys)).toEqual(expect.arrayContaining(['SQSClient', 'SNSClient', 'fromIni']));
});

test("the credential providers are there too, and still work for a handler's own clients", () => {
  const pathOf = bundlePlayer({}, fileURLToPath(new URL('profile-handler.ts', import.meta.url)));
  expect(readFileSync(pathOf('index.js.map'), 'utf8')).not.toContain('/credential-provider-ini/');

  writeFileSync(pathOf('credentials'), '[shop]\naws_access_key_id = from-profile\naws_secret_access_key = test\n');
  const env = { ...process.env, AWS_SHARED_CREDENTIALS_FILE: pathOf('credentials') };
  const script = 'require(process.argv[1]).handler().then((ids) => console.log(...ids))';
  const output = execFileSync(process.execPath, ['--eval', script, pathOf('index.js')], { env, encoding: 'utf8' });
  expect(output).toBe('from-profile from-profile\n');
});

test("SNS's client is started only when it is asked for, though it shares a file with the others", () => {
  const file = bundlePlayer()('sdk.cjs');
  // Starting a client puts its schemas in a Map, under the service's namespace.
  const script = `
    const seen = new Set();
    const { set } = Map.prototype;
    Map.prototype.set = function (key, value) { seen.add(String(key)); return set.call(this, key, value); };
    const sdk = require(process.argv[1]);
    const isStarted = () => [...seen].some((key) => key.startsWith('com.amazonaws.sns'));
    // Each module starts as it is called for, so the flag is read before any promise settles.
    const loads = Object.values(sdk).map(async (load) => {
      const before = isStarted();
      const loaded = load();
      return before === isStarted() ? [] : Object.keys(await loaded);
    });
    Promise.all(loads).then((names) => console.log(...names.flat().sort()));`;
  expect(execFileSync(process.execPath, ['--eval', script, file], { encoding: 'utf8' })).toBe(
    'PublishBatchCommand SNSClient\n',
  );
});

test("the user's own hooks and options apply to a split bundle", () => {
  const commandHooks = {
    beforeBundling: (_, output) => [`touch "${output}/before"`],
    beforeInstall: () => [],
    afterBundling: (_, output) => [`cp "${output}/sdk.cjs" "${output}/after"`],
  };
  const pathOf = bundlePlayer({ commandHooks, minify: true, banner: '/* mine */', sourceMap: false });
  expect(readdirSync(pathOf('')).sort()).toEqual(['after', 'before', 'index.js', 'sdk.cjs']);
  expect(readFileSync(pathOf('index.js'), 'utf8')).toMatch(/^\/\* mine/);
});

test.each([
  [{ format: OutputFormat.ESM }, 'index.mjs', true],
  [{ externalModules: ['@aws-sdk/*'] }, 'index.js', false],
  [{ bundleAwsSDK: false }, 'index.js', false],
])('with %j there is one file', (bundling, file, hasClients) => {
  const pathOf = bundlePlayer(bundling);
  expect([existsSync(pathOf('sdk.cjs')), clientsIn(pathOf(`${file}.map`)).has('sqs')]).toEqual([false, hasClients]);
});
