import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { QueuedApplication } from 'sqs-antidote/cdk';
import { beforeAll, describe, expect, test } from 'vitest';
import { emulatorEnv } from '../../infra/local/environment.ts';
import { DEPLOYMENT_VARIABLE, encodeDeployment } from '../../shared/aws/deployment.ts';
import { crashReason } from '../../shared/aws/function-error.ts';
import { settingsFor } from '../../shared/testing/settings.ts';
import { stubAws } from '../support/stub-aws.ts';
import { isRuntimeInstalled, startFunction } from './runtime-api.ts';

if (!isRuntimeInstalled) {
  process.stderr.write(
    "Skipping the tests under AWS's Lambda runtime client. To install it, run .ci/install-runtime\n",
  );
}

describe.runIf(isRuntimeInstalled)("the bundled player under AWS's runtime client on Node 24", () => {
  let bundleFolder = '';
  beforeAll(() => {
    const outdir = mkdtempSync(join(tmpdir(), 'sqs-antidote-test-'));
    const { player } = new QueuedApplication(new Stack(new App({ outdir }), 'Runtime'), 'App', {
      applicationName: 'App',
      player: { entry: join(import.meta.dirname, 'player.ts') },
    });
    bundleFolder = join(outdir, player.node.findChild('Code').assetPath);
    return () => rmSync(outdir, { recursive: true });
  });

  /** Its table is empty, and accepts every commit. */
  async function startPlayer(variables = {}) {
    const { config, requests } = await stubAws();
    const deployment = encodeDeployment({
      formatVersion: 1,
      settings: settingsFor({}, false),
      table: 'Table',
      bucket: 'bucket',
      bus: 'default',
      queues: { input: `${config.endpoint}/000000000000/App`, dead: `${config.endpoint}/000000000000/App_DeadQueue` },
    });
    const environment = { ...emulatorEnv(config.endpoint), [DEPLOYMENT_VARIABLE]: JSON.stringify(deployment) };
    const committed = () =>
      requests
        .flatMap(({ input }) => input.TransactItems ?? [])
        .flatMap(({ Put }) => (Put?.TableName === 'Ledger' ? [Put.Item.id.S] : []));
    const operations = () => requests.map(({ operation }) => operation);
    return { ...(await startFunction(bundleFolder, { ...environment, ...variables })), committed, operations };
  }

  const batch = (...bodies) => ({
    Records: bodies.map((body) => ({
      messageId: `id of ${body}`,
      receiptHandle: body,
      body,
      attributes: { ApproximateReceiveCount: '1', SentTimestamp: String(Date.now()) },
      messageAttributes: {},
      eventSourceARN: 'arn:aws:sqs:us-east-1:000000000000:App',
    })),
  });
  const success = (request) => ({ path: `invocation/request-${request}/response`, body: { batchItemFailures: [] } });

  test("commits a batch, and answers the supervisor's empty one", async () => {
    const player = await startPlayer();
    expect(await player.invoke(batch('a', 'b', 'context'))).toEqual(success(1));
    expect(await player.invoke(batch())).toEqual(success(2));
    expect(player.committed().sort()).toEqual(['a', 'b', 'request-1 on Node 24']);
    // CloudWatch reads metrics only from a line that is all JSON.
    const metrics = player.log().match(/^.*"_aws".*$/m)[0];
    expect(JSON.parse(metrics)).toMatchObject({ Committed: 3 });
  });

  test('loads the clients that are bundled apart, to announce an abort', async () => {
    const player = await startPlayer();
    expect(await player.invoke(batch('throw'))).toMatchObject({ path: 'invocation/request-1/response' });
    expect(player.operations()).toContain('PutEvents');
    expect(player.committed()).toEqual([]);
  });

  test('a start-up error reaches Lambda in the form that the supervisor reads', async () => {
    const player = await startPlayer({ BROKEN: 'yes' });
    const { path, body } = await player.outcome();
    expect(path).toBe('init/error');
    expect(crashReason(body, 'Unhandled')).toMatchObject({ name: 'RangeError', message: 'The settings are wrong.' });
  });

  test('an exit commits nothing, and answers nothing', async () => {
    const player = await startPlayer();
    expect(await player.invoke(batch('innocent', 'exit'))).toEqual({ exitCode: 3 });
    expect(player.committed()).toEqual([]);
  });

  describe.each([
    ['with an error tracker', { TRACKER: 'yes' }],
    ['with no error tracker', {}],
  ])('%s', (_, variables) => {
    test.each([
      ['an unhandled rejection', 'rejection', 'Nobody waits for this.'],
      ['an exception in a timer', 'timer', 'Nobody catches this.'],
    ])('%s is logged, and ends the process before anything commits', async (_, act, message) => {
      const player = await startPlayer(variables);
      expect(await player.invoke(batch('innocent', act))).toEqual({ exitCode: 1 });
      expect(player.committed()).toEqual([]);
      expect(JSON.parse(player.log().match(/^.*left unhandled.*$/m)[0])).toMatchObject({ error: { message } });
    });
  });

  test('a write that was left behind over a freeze joins no commit, and harms no later batch', async () => {
    const player = await startPlayer();
    expect(await player.invoke(batch('late write'))).toEqual(success(1));
    expect(await player.invoke(batch('next'))).toEqual(success(2));
    expect(player.committed()).toEqual(['late write', 'next']);
    expect(player.log()).toContain('"LateCalls":1');
  });

  test('a rejection that was left behind over a freeze ends the process, so the next batch stays in SQS', async () => {
    const player = await startPlayer();
    expect(await player.invoke(batch('late rejection'))).toEqual(success(1));
    expect(await player.invoke(batch('next'))).not.toEqual(success(2));
    expect(await player.ended).toEqual({ exitCode: 1 });
    expect(player.committed()).toEqual(['late rejection']);
    expect(player.log()).toContain('Left behind.');
  });
});
