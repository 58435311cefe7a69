import { createPlayer } from 'sqs-antidote';
import { createOperator } from 'sqs-antidote/operator';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { encodeDeployment } from '../../../shared/aws/deployment.ts';
import { operatorMonitor } from '../../../shared/aws/operator-monitor.ts';
import { lambdaPlayer } from '../../../shared/aws/player.ts';
import { dynamoStore } from '../../../shared/aws/store.ts';
import { SETTINGS } from '../../contract/fixtures.ts';
import { failure, stubAws } from '../../support/stub-aws.ts';

afterEach(() => vi.restoreAllMocks().unstubAllEnvs());

describe('probing the player', () => {
  const crash = {
    headers: { 'x-amz-function-error': 'Unhandled' },
    body: { errorType: 'Runtime.ImportModuleError', errorMessage: "Cannot find module 'pg'" },
  };

  test.each([
    ['an answer', { body: { batchItemFailures: [] } }, { status: 'started' }],
    ['a start-up error', crash, { status: 'failed', reason: { message: "Cannot find module 'pg'" } }],
    ['a disabled key', failure('KMSDisabledException', {}, 502), { reason: { name: 'KMSDisabledException' } }],
    ['a start that hangs', 'hang', { status: 'failed', reason: { name: 'TimeoutError' } }],
    ['a throttle', failure('TooManyRequestsException', {}, 429), { status: 'busy' }],
  ])('tells %s', async (_, reply, result) => {
    const { config, requests } = await stubAws(reply);
    expect(await lambdaPlayer('Player', { ...config, requestTimeoutMs: 1500 }).probe()).toMatchObject(result);
    expect(requests.map(({ input }) => input)).toEqual([{ Records: [] }]);
  });

  test('passes with a real player, which runs no handler', async () => {
    const { config } = await stubAws({ body: { Responses: {} } });
    vi.stubEnv('AWS_ENDPOINT_URL', config.endpoint);
    vi.stubEnv('SQS_ANTIDOTE', JSON.stringify({ settings: SETTINGS, table: 'Table', queues: {} }));
    const onMessage = vi.fn();
    const answer = await createPlayer({ onMessage })({ Records: [] }, { getRemainingTimeInMillis: () => 60_000 });
    expect(answer).toEqual({ batchItemFailures: [] });
    expect(onMessage).not.toHaveBeenCalled();
  });

  test('does not blame the player for a missing grant', async () => {
    const { config } = await stubAws(failure('AccessDeniedException', {}, 403));
    await expect(lambdaPlayer('Player', config).probe()).rejects.toThrow('AccessDenied');
  });
});

test('a scan for shards goes on in each index where it stopped', async () => {
  const LastEvaluatedKey = { pk: { S: 'last' } };
  const { config, requests } = await stubAws({ body: { Items: [], LastEvaluatedKey } });
  const store = dynamoStore('Table', config);
  await store.scanShards((await store.scanShards()).cursor);
  expect(requests.slice(2).map(({ input }) => input.ExclusiveStartKey)).toEqual([LastEvaluatedKey, LastEvaluatedKey]);
});

describe("an operator's log", () => {
  const deployment = { formatVersion: 1, settings: SETTINGS, table: 'Table', bus: 'Bus', queues: {}, logGroup: 'Logs' };
  const linesIn = (requests) =>
    requests.flatMap(({ input }) => input.logEvents ?? []).map(({ message }) => JSON.parse(message));

  test('has each line and each count once, in few calls that CloudWatch would take', async () => {
    const { config, requests } = await stubAws({});
    const monitor = operatorMonitor(deployment, config);
    const ids = Array.from({ length: 20_000 }, (_, index) => `m${index}`);
    for (const messageId of ids) {
      monitor.log('info', 'Message Discarded', { messageId });
      monitor.metrics({ Discarded: 1 });
    }
    await Promise.all([monitor.flush(), monitor.flush()]);

    const lines = linesIn(requests);
    expect(lines.pop()).toMatchObject({ _aws: {}, Discarded: ids.length });
    expect(lines.map(({ messageId }) => messageId)).toEqual(ids);
    expect(requests.length).toBeLessThan(5);
    for (const { input } of requests) {
      expect(input.logEvents.length).toBeLessThanOrEqual(10_000);
      expect(input.logEvents.reduce((sum, { message }) => sum + message.length + 26, 0)).toBeLessThanOrEqual(2 ** 20);
    }
  });

  test('makes its stream when there is none, even beside a colleague', async () => {
    const replies = [failure('ResourceNotFoundException'), failure('ResourceAlreadyExistsException'), {}];
    const { config, requests } = await stubAws(...replies);
    operatorMonitor(deployment, config).log('info', 'Queue Enabled', {});
    await expect
      .poll(() => requests.map(({ operation }) => operation), { timeout: 10_000 })
      .toEqual(['PutLogEvents', 'CreateLogStream', 'PutLogEvents']);
  });

  test('warns once when it cannot be written, and fails nothing', async () => {
    const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
    const monitor = operatorMonitor(deployment, (await stubAws(failure('AccessDeniedException'))).config);
    for (const message of ['Queue Disabled', 'Queue Enabled']) {
      monitor.log('info', message, {});
      await monitor.flush();
    }
    expect(warn.mock.calls.filter(([text]) => String(text).includes('AccessDenied'))).toHaveLength(1);
  });

  test('is written before a verb answers, and not to standard output', async () => {
    const body = {
      Parameter: { Value: JSON.stringify(encodeDeployment(deployment)) },
      Responses: {},
      Entries: [{ EventId: 'id' }],
    };
    const { config, requests } = await stubAws({ body });
    const print = vi.spyOn(process.stdout, 'write');
    await createOperator({ application: 'App', by: 'on-call', ...config }).disableQueue();
    expect(linesIn(requests)).toMatchObject([{ message: 'Queue Disabled', by: 'on-call' }]);
    expect(print).not.toHaveBeenCalled();
  });
});
