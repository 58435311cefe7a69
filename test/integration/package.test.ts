// The package as a user gets it: installed outside the checkout, from a tarball and from git.
import { once } from 'node:events';
import { cp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import {
  CloudWatchLogsClient,
  DescribeLogGroupsCommand,
  FilterLogEventsCommand,
} from '@aws-sdk/client-cloudwatch-logs';
import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { QueuedApplication } from 'sqs-antidote/cdk';
import { afterAll, describe, inject, test, vi } from 'vitest';
import { makeScratch, stopAll } from '../../infra/local/processes.ts';
import manifest from '../../package.json' with { type: 'json' };
import { bundlesIn, eagerClientsOf } from '../package/bundles.ts';
import { deadLinksIn } from '../package/links.ts';
import { commonJsProject, esmProject, lendCdk, link, pack, snapshot, tool, USER_CODE } from '../package/projects.ts';
import { run, start } from '../package/run.ts';
import { probe } from './probe.ts';

// A cold npm cache makes the installs take minutes.
vi.setConfig({ testTimeout: 600_000, maxConcurrency: 50 });

const COMMAND = 'node_modules/.bin/sqs-antidote';

const home = await makeScratch();
afterAll(async () => {
  await stopAll();
  await rm(home, { recursive: true, force: true });
});

/** A step that several tests need. It runs once, even if it fails. */
function step(work) {
  let result: Promise<unknown>;
  return () => (result ??= work());
}

const repository = step(() => snapshot(join(home, 'repository')));
const tarball = step(async () => pack(await repository()));
const commonJs = step(async () => commonJsProject(join(home, 'cjs/shop'), await tarball()));
const producerOnly = step(async () => {
  const project = await esmProject(join(home, 'esm/shop'), await repository());
  const packages = await readdir(join(project, 'node_modules'));
  const entries = ['', '/client', '/events', '/operator', '/postgres', '/testing'].map(
    (path) => `import 'sqs-antidote${path}';`,
  );
  const loading = await run(project, 'node', '--input-type=module', '--eval', entries.join('')).catch(String);
  return { project, packages, loading };
});
const esm = step(async () => {
  const { project } = await producerOnly();
  await lendCdk(project);
  return project;
});

const sourceBundles = step(async () => {
  vi.stubEnv('CDK_VALIDATION', 'false');
  const app = new App({ outdir: join(home, 'source.out') });
  const player = { entry: join(USER_CODE, 'lib/observed.ts') };
  new QueuedApplication(new Stack(app, 'Source'), 'Shop', { applicationName: 'Shop', player });
  return bundlesIn(app.synth().directory);
});

describe.concurrent.each([
  ['in the CommonJS project of `cdk init`, from a tarball', 'PackedShop', commonJs],
  ['in an ES module project, from git', 'ClonedShop', esm],
])('%s', (_, name, installed) => {
  const cdk = async (...args) =>
    run(await installed(), 'node_modules/.bin/cdk', ...args, '--no-notices', `--context=name=${name}`);
  const deployed = step(async () => {
    await cdk('deploy', '--require-approval=never', '--method=direct');
    return installed();
  });
  const played = step(async () => {
    const project = await deployed();
    await run(project, 'node', '--import', 'tsx', 'bin/produce.ts', name);
    const { statusOf } = probe(name);
    const statuses = () => Promise.all(['recovers', 'routed', 'dies'].map(statusOf));
    const ended = async () => String(await statuses()) === 'committed,committed,dead';
    await vi.waitUntil(ended, { timeout: 240_000, interval: 250 });
    return project;
  });
  afterAll(() => inject('embeddedEmulator') || cdk('destroy', '--force'));

  test("it deploys a user's stack, which runs the ladder", async ({ expect }) => {
    await played();
    const queuesOf = async (id) => (await probe(name).abortsOf(id)).map(({ queue }) => queue);
    expect([await queuesOf('recovers'), await queuesOf('dies')]).toEqual([
      ['input', 0],
      ['input', 0, 1],
    ]);
  });

  test('its route, middleware and onOutcome run on Lambda, and log through Powertools', async ({ expect }) => {
    await played();
    const { logGroup } = await probe(name).deployment();
    const logs = new CloudWatchLogsClient();
    async function linesAbout(id) {
      // LocalStack ignores a function's own log group, and writes to the default one.
      const { logGroups } = await logs.send(
        new DescribeLogGroupsCommand({ logGroupNamePrefix: `/aws/lambda/${name}-` }),
      );
      const names = [logGroup, ...logGroups.map(({ logGroupName }) => logGroupName)];
      const pages = await Promise.all(
        names.map((logGroupName) => logs.send(new FilterLogEventsCommand({ logGroupName }))),
      );
      const events = pages.flatMap((page) => page.events);
      const lines = events.flatMap(({ message }) => message.match(/\{.*"service":"shop".*\}/g) ?? []);
      return lines.filter((line) => line.includes(`"${id}"`)).map((line) => JSON.parse(line));
    }
    const holding = (...lines) => expect.arrayContaining(lines.map((line) => expect.objectContaining(line)));
    await expect
      .poll(() => linesAbout('routed'))
      .toEqual(
        holding(
          { message: 'Started', request: expect.stringMatching(/./) },
          { message: 'Ended', outcome: 'aborted', error: expect.objectContaining({ message: 'There is no tea.' }) },
          { message: 'Ended', outcome: 'committed' },
          // This one is the player's own.
          { level: 'WARN', messageId: 'routed' },
        ),
      );
  });

  test('a second CDK app imports it, under the names that it was deployed with', async ({ expect }) => {
    const project = await deployed();
    const settings = ['CDK_OUTDIR=billing.out', `CDK_CONTEXT_JSON=${JSON.stringify({ name })}`];
    await run(project, 'env', ...settings, 'node', '--import', 'tsx', 'bin/billing.ts');
    const shop = Template.fromString(await readFile(join(project, `cdk.out/${name}.template.json`), 'utf8'));
    const billing = Template.fromString(await readFile(join(project, 'billing.out/Billing.template.json'), 'utf8'));
    const first = (template, type) => Object.values(template.findResources(type))[0].Properties;

    billing.hasResourceProperties('AWS::Events::Rule', {
      EventBusName: first(shop, 'AWS::Events::EventBus').Name,
      EventPattern: { 'detail-type': ['Message Dead Lettered'], detail: { application: [name] } },
    });
    const policies = JSON.stringify(billing.findResources('AWS::IAM::Policy'));
    expect(policies).toContain(`:${first(shop, 'AWS::SQS::Queue').QueueName}"`);
    expect(policies).toContain(`:parameter${first(shop, 'AWS::SSM::Parameter').Name}"`);
  });

  test('its command answers', async ({ expect }) => {
    expect(await run(await played(), COMMAND, 'show', name, 'dies')).toContain('There is no tea.');
  });

  test('its console serves the page and the application', async ({ expect }) => {
    const server = await start(await played(), [COMMAND, 'console']);
    const printed = once(createInterface(server.stdout), 'line');
    const url = new URL(await Promise.race([printed, server.ended.then(({ output }) => output)]));
    const get = async (path, init?) => (await fetch(new URL(path, url), init)).text();

    const [, script] = /<script[^>]* src="([^"]+)"/.exec(await get('/'));
    expect(await get(script)).toContain('/api/');
    const headers = { Authorization: `Bearer ${url.hash.replace('#token=', '')}` };
    const status = await get('/api/status', { method: 'POST', headers, body: JSON.stringify({ application: name }) });
    expect(JSON.parse(status).result).toMatchObject({ application: name, dead: 1 });
    await server.stop();
  });

  test('its Lambdas are as lean as those made from source', async ({ expect }) => {
    const project = await deployed();
    const [bundles, fromSource] = [bundlesIn(join(project, 'cdk.out')), await sourceBundles()];
    expect(bundles.map(({ role }) => role)).toEqual(['player', 'supervisor']);
    for (const [index, { bytes, sources }] of bundles.entries()) {
      // The project may have a newer SDK than our lock file.
      expect(bytes).toBeLessThan(1.1 * fromSource[index].bytes);
      const unwanted = /aws-cdk-lib|constructs|sqs-antidote\/.*(\.cjs$|\/(infra|cli|memory|testing|operator)\/)/;
      expect(sources.filter((source) => unwanted.test(source))).toEqual([]);
    }
    expect(await eagerClientsOf(project, 'lib/observed.ts')).toEqual(['@aws-sdk/client-dynamodb']);
  });
});

describe.concurrent('the package', () => {
  test('needs no CDK, except for the construct', async ({ expect }) => {
    const { packages, loading } = await producerOnly();
    expect(packages.filter((name) => name in manifest.peerDependencies)).toEqual([]);
    expect(loading).toBe('');
  });

  // The CommonJS project's own cdk.json checks its types before each deploy.
  test('has types for every entry point', async ({ expect }) => {
    expect(await run(await esm(), tool('tsc'))).toBe('');
  });

  test('has no dead link in its docs', async ({ expect }) => {
    expect(deadLinksIn(join(await commonJs(), 'node_modules/sqs-antidote'))).toEqual([]);
  });

  test('works in Jest', async ({ expect }) => {
    expect(await run(await commonJs(), 'node_modules/.bin/jest', '--testTimeout=120000')).toMatch(
      /Tests: +3 passed, 3 total/,
    );
  });

  test('satisfies publint and attw', async ({ expect }) => {
    expect(await run(home, tool('publint'), await tarball(), '--strict', '--level=warning')).toContain('All good');
    expect(await run(home, tool('attw'), await tarball(), '--no-definitely-typed')).toContain('No problems found');
  });

  const IMPORTED_PATH = /(?:^(?:import|export|\}).* from |^import |\b(?:import|require)\()(['"])([\w@./:-]+)\1/gm;

  test('declares just the packages that its code and types import', async ({ expect }) => {
    const dist = join(await commonJs(), 'node_modules/sqs-antidote/dist');
    const files = (await readdir(dist, { recursive: true })).filter((file) => /\.c?[jt]s$/.test(file));
    const imported = new Set();
    for (const file of files) {
      const paths = (await readFile(join(dist, file), 'utf8')).matchAll(IMPORTED_PATH).map(([, , path]) => path);
      const bare = paths.filter((path) => path[0] !== '.' && !isBuiltin(path));
      for (const path of bare) imported.add(/^(@[^/]+\/)?[^/]+/.exec(path)[0]);
    }
    const declared = [...Object.keys(manifest.dependencies), 'aws-cdk-lib', 'constructs', 'esbuild', 'pg'];
    expect([...imported].sort()).toEqual(declared.sort());
  });

  test.for([
    ['is hoisted above the lock file', async (project) => join(project, 'nested')],
    [
      'is linked from elsewhere',
      async (project) => {
        const other = join(home, 'linked');
        await link(join(project, 'node_modules/sqs-antidote'), join(other, 'node_modules/sqs-antidote'));
        await lendCdk(other);
        return other;
      },
    ],
  ])('bundles the supervisor when it %s', async ([, place], { expect }) => {
    const folder = await place(await esm());
    await cp(USER_CODE, folder, { recursive: true });
    await writeFile(join(folder, 'package-lock.json'), '{}');
    const settings = ['CDK_OUTDIR=cdk.out', 'CDK_CONTEXT_JSON={"name":"Shop"}'];
    await run(folder, 'env', ...settings, 'node', '--import', 'tsx', 'bin/shop.ts');
    expect(bundlesIn(join(folder, 'cdk.out')).map(({ role }) => role)).toEqual(['player', 'supervisor']);
  });
});
