import { createHash } from 'node:crypto';
import type { SQSEvent, SQSRecord } from 'aws-lambda';
import { build } from 'esbuild';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { s3Blobs } from '../../../shared/aws/blobs.ts';
import { eventBridgeBus } from '../../../shared/aws/bus.ts';
import type { AwsConfig } from '../../../shared/aws/config.ts';
import { listDeployments } from '../../../shared/aws/discovery.ts';
import { lambdaExceptionClass } from '../../../shared/aws/exception-class.ts';
import { lambdaMappings } from '../../../shared/aws/mappings.ts';
import { cloudWatchMonitor } from '../../../shared/aws/monitor.ts';
import { sqsQueues } from '../../../shared/aws/queues.ts';
import { storedKey, storedRow } from '../../../shared/aws/rows.ts';
import { deliveriesOf } from '../../../shared/aws/sqs-event.ts';
import { dynamoStore } from '../../../shared/aws/store.ts';
import { systemClock } from '../../../shared/aws/system.ts';
import { UNSAVED } from '../../../shared/core/model/items.ts';
import { DAY, MINUTE } from '../../../shared/core/model/settings.ts';
import { keys } from '../../../shared/core/table/keys.ts';
import { rowOf } from '../../../shared/core/table/rows.ts';
import { announcement, put, receipt, SETTINGS, sendEntry, times } from '../../contract/fixtures.ts';
import { failure, type Reply, stubAws } from '../../support/stub-aws.ts';

const QUEUE = { url: 'http://127.0.0.1:0/000000000000/Bank' };

/** The SDK waits seconds between its retries of a throttle. */
function withoutSdkRetries() {
  vi.stubEnv('AWS_MAX_ATTEMPTS', '1');
  onTestFinished(() => void vi.unstubAllEnvs());
}

describe('the store', () => {
  const stored = (id: string) => storedRow(rowOf(receipt(id), SETTINGS));
  const unprocessed = (id: string) => ({ table: { Keys: [storedKey(keys.message(id))] } });
  const two = [put(receipt('a'), UNSAVED), put(receipt('b'), UNSAVED)];

  async function stubStore(...replies: Reply[]) {
    const { config, requests } = await stubAws(...replies);
    return { store: dynamoStore('table', config), requests };
  }

  it('reads unprocessed keys again, consistently, and only those', async () => {
    const { store, requests } = await stubStore(
      { body: { Responses: { table: [stored('a')] }, UnprocessedKeys: unprocessed('b') } },
      { body: { Responses: { table: [stored('b')] } } },
    );

    expect(await store.get(['a', 'b'].map(keys.message))).toEqual([receipt('a'), receipt('b')]);
    expect(requests[1]?.input).toEqual({
      RequestItems: { table: { ...unprocessed('b').table, ConsistentRead: true } },
    });
  });

  it('never takes a key that stays unprocessed for a missing item', async () => {
    const { store } = await stubStore({ body: { UnprocessedKeys: unprocessed('a') } });
    await expect(store.get([keys.message('a')])).rejects.toThrow('unread');
  });

  it('follows a backlog across pages', async () => {
    const entry = (position: number) => ({ type: 'backlog-entry', handle: 'c', position, id: 'm' }) as const;
    const Items = (position: number) => [storedRow(rowOf(entry(position), SETTINGS))];
    const LastEvaluatedKey = storedKey(keys.backlogEntry('c', 0));
    const { store, requests } = await stubStore(
      { body: { Items: Items(0), LastEvaluatedKey } },
      { body: { Items: Items(1) } },
    );

    expect(await store.backlog('c', 0, 5)).toEqual([entry(0), entry(1)]);
    expect(requests[1]?.input).toMatchObject({ ExclusiveStartKey: LastEvaluatedKey, Limit: 4, ConsistentRead: true });
  });

  it('tells throttles and conflicts from faults in the writes', async () => {
    const types = {
      None: undefined,
      ThrottlingError: 'busy',
      ProvisionedThroughputExceeded: 'busy',
      TransactionConflict: 'busy',
      ConditionalCheckFailed: 'condition',
      ValidationError: 'invalid',
      ItemCollectionSizeLimitExceeded: 'invalid',
    };
    const CancellationReasons = Object.keys(types).map((Code) => ({ Code }));
    const { store } = await stubStore(failure('TransactionCanceledException', { CancellationReasons }));

    expect(await store.commit(times(7, (index) => put(receipt(`m${index}`))))).toMatchObject({
      status: 'cancelled',
      reasons: Object.values(types).map((type) => type && { type }),
    });
  });

  it.each([
    ['a bad expression', failure('ValidationException')],
    ['a missing grant', failure('AccessDeniedException')],
    ['a request that is too large', { status: 413, body: '<html>Too large</html>' }],
  ])('is refused for %s', async (_, reply) => {
    const { store } = await stubStore(reply);
    expect(await store.commit(two)).toMatchObject({ status: 'refused' });
  });

  it.each([
    'ThrottlingException',
    'ExpiredTokenException',
    'TransactionInProgressException',
    'TransactionCanceledException',
  ])('blames no write for a bare %s', async (code) => {
    withoutSdkRetries();
    const { store } = await stubStore(failure(code));
    await expect(store.commit(two)).rejects.toMatchObject({ name: code });
  });

  it('retries a transaction under the same token', async () => {
    const { store, requests } = await stubStore(failure('InternalServerError', {}, 500), {});

    expect(await store.commit(two)).toEqual({ status: 'committed' });
    const [first, second] = requests.map(({ input }) => input.ClientRequestToken);
    expect([first, second]).toEqual([expect.any(String), first]);
  });

  it('sends a lone put outside a transaction, and is busy when it clashes with one', async () => {
    const { store, requests } = await stubStore(failure('TransactionConflictException'));

    expect(await store.commit(two.slice(1))).toMatchObject({ status: 'cancelled', reasons: [{ type: 'busy' }] });
    expect(requests[0]?.operation).toBe('PutItem');
  });

  it.each(['ConditionalCheckFailedException', 'TransactionConflictException'])(
    'does not call a put cancelled by a %s when its own first try may have been applied',
    async (code) => {
      const { store } = await stubStore(failure('InternalServerError', {}, 500), failure(code));
      await expect(store.commit(two.slice(1))).rejects.toThrow(code);
    },
  );
});

describe('a request that gets no whole answer', () => {
  it.each<[Reply, string, (config: AwsConfig) => Promise<unknown>]>([
    ['hang', 'DynamoDB', (config) => dynamoStore('table', config).counts()],
    ['stall', 'DynamoDB', (config) => dynamoStore('table', config).counts()],
    ['stall', 'S3', (config) => s3Blobs('bucket', config).get('key')],
    ['hang', 'SQS', (config) => sqsQueues({}, config).depth(QUEUE)],
  ])('times out on a %s in %s', async (reply, _, call) => {
    const { config } = await stubAws(reply);
    await expect(call({ ...config, requestTimeoutMs: 100 })).rejects.toMatchObject({ name: 'TimeoutError' });
  });
});

describe('the queues', () => {
  it('give each entry of a 200 its own result', async () => {
    const { config } = await stubAws({
      body: {
        Successful: [{ Id: '1', MD5OfMessageBody: createHash('md5').update('a').digest('hex') }],
        Failed: [
          { Id: '3', Code: 'ThrottlingException', SenderFault: true },
          { Id: '0', Code: 'InternalError', SenderFault: false },
          { Id: '2', Code: 'SomethingNew', SenderFault: true },
        ],
      },
    });
    const results = await sqsQueues({}, config).send(
      QUEUE,
      times(5, () => sendEntry('a')),
    );

    expect(results.map(({ status }) => status)).toEqual(['failed', 'sent', 'refused', 'failed', 'failed']);
  });

  it.each([
    ['AccessDenied', 'refused'],
    ['KmsDisabled', 'refused'],
    ['InvalidParameterValue', 'refused'],
    ['KmsThrottled', 'failed'],
    ['RequestThrottled', 'failed'],
    ['ExpiredToken', 'failed'],
  ])('count %s as %s', async (name, status) => {
    withoutSdkRetries();
    const { config } = await stubAws(failure(name));
    expect(await sqsQueues({}, config).send(QUEUE, [sendEntry('a')])).toMatchObject([{ status, reason: { name } }]);
  });

  it("round a delay up, override the queue's with 0, and otherwise leave it to the queue", async () => {
    const { config, requests } = await stubAws({});
    await sqsQueues({}, config).send(QUEUE, [sendEntry('a', { delayMs: 1001 }), sendEntry('b'), sendEntry('c', {})]);

    const entries = requests[0]?.input.Entries as { DelaySeconds?: number }[];
    expect(entries.map((entry) => entry.DelaySeconds)).toEqual([2, 0, undefined]);
  });

  it('hand back the deliveries that a 200 did not delete', async () => {
    const { config } = await stubAws({
      body: { Successful: [{ Id: '0' }], Failed: [{ Id: '1', Code: 'InternalError' }] },
    });
    const origin = { sqsMessageId: 'id', sender: 'sender', sentAt: 0 };
    const deliveries = [...'ab'].map((receiptHandle) => ({
      ...sendEntry('a'),
      queue: QUEUE,
      receiptHandle,
      origin,
      receiveCount: 1,
    }));

    expect(await sqsQueues({}, config).delete(QUEUE, deliveries)).toEqual(deliveries.slice(1));
  });
});

it('the bus gives each entry of a 200 its own result', async () => {
  const Entries = [{ ErrorCode: 'ThrottlingException' }, { EventId: 'id' }, { ErrorCode: 'MalformedDetail' }];
  const { config } = await stubAws({ body: { FailedEntryCount: 2, Entries } });
  const results = await eventBridgeBus('bus', config).publish(times(4, () => announcement()));

  expect(results.map(({ status }) => status)).toEqual(['failed', 'sent', 'refused', 'failed']);
});

it('a payload that we may not read is not taken for a missing one', async () => {
  const { config, requests } = await stubAws({ status: 403, body: '<Error><Code>AccessDenied</Code></Error>' });

  await expect(s3Blobs('bucket', config).get('key')).rejects.toMatchObject({ name: 'AccessDenied' });
  expect(requests[0]?.operation).toMatch(/^\/bucket\/payloads\/key\b/);
});

describe('the exception class', () => {
  async function invoke(reply: Reply) {
    const { config, requests } = await stubAws(reply);
    const settings = { ...SETTINGS, exceptionClass: { timeoutMs: MINUTE } };
    const invoker = lambdaExceptionClass({ settings, exceptionClassFunction: 'compensate' }, config);
    const result = await invoker.invoke({ id: 'm', claim: 'c' }).catch((error: Error) => `threw ${error.name}`);
    // The SDK would retry some of these.
    expect(requests).toHaveLength(1);
    return result;
  }

  it('has failed when a 200 carries a FunctionError', async () => {
    const body = { errorType: 'Sandbox.Timedout', errorMessage: 'Task timed out\0' };
    expect(await invoke({ headers: { 'x-amz-function-error': 'Unhandled' }, body })).toEqual({
      status: 'failed',
      reason: { name: 'Sandbox.Timedout', message: 'Task timed out\uFFFD' },
    });
  });

  it('is interrupted, and so tried again, when it says that its commit could not be made', async () => {
    const body = { status: 'interrupted', reason: { name: 'InfrastructureError', message: 'A commit was cancelled' } };
    expect(await invoke({ body })).toEqual(body);
  });

  it('has failed when it answers with something that is not a result', async () => {
    expect(await invoke({ body: 'null' })).toMatchObject({ status: 'failed', reason: { name: 'UnexpectedAnswer' } });
  });

  it.each([
    ['TooManyRequestsException', 429, { status: 'busy' }],
    ['ResourceNotReadyException', 502, { status: 'busy' }],
    ['ServiceException', 500, 'threw ServiceException'],
  ])('is invoked once under %s', async (code, status, expected) => {
    expect(await invoke(failure(code, {}, status))).toEqual(expected);
  });
});

it('a mapping that is being updated is changing, and takes no other change', async () => {
  const { config } = await stubAws({ body: { State: 'Disabling' } }, failure('ResourceInUseException'));
  const mappings = lambdaMappings(['id'], config);

  expect(await mappings.list()).toEqual([{ id: 'id', state: 'changing' }]);
  expect(await mappings.setEnabled('id', true)).toBe(false);
});

describe('discovery', () => {
  const parameter = (application: string, formatVersion = 1) => ({
    Name: `/sqs-antidote/${application}`,
    Value: JSON.stringify({ formatVersion, settings: { application, ladder: {} } }),
  });

  it('lists every page, by name', async () => {
    const { config } = await stubAws(
      { body: { Parameters: [parameter('B')], NextToken: 'more' } },
      { body: { Parameters: [parameter('A')] } },
    );
    expect((await listDeployments(config)).map(({ settings }) => settings.application)).toEqual(['A', 'B']);
  });

  it('names a parameter in a later format', async () => {
    const { config } = await stubAws({ body: { Parameters: [parameter('A', 2)] } });
    await expect(listDeployments(config)).rejects.toThrow('/sqs-antidote/A');
  });
});

describe("Lambda's SQS event", () => {
  const urls = { input: 'https://sqs/1/Bank.fifo', dead: 'https://sqs/1/Bank_DeadQueue', 0: 'https://sqs/1/Bank_0' };
  const recordFrom = (queue: string): SQSRecord => ({
    messageId: 'id',
    receiptHandle: 'receipt',
    body: 'body',
    attributes: {
      ApproximateReceiveCount: '2',
      ApproximateFirstReceiveTimestamp: '6',
      SentTimestamp: '5',
      SenderId: 'ada',
      SequenceNumber: '7',
      MessageGroupId: 'g',
    },
    messageAttributes: {
      text: { dataType: 'String', stringValue: 'a', stringListValues: [], binaryListValues: [] },
      bytes: { dataType: 'Binary.png', binaryValue: 'AP8Q', stringValue: undefined, stringListValues: [] },
    },
    md5OfBody: '',
    eventSource: 'aws:sqs',
    eventSourceARN: `arn:aws:sqs:us-east-1:1:${queue}`,
    awsRegion: 'us-east-1',
  });
  const deliveriesFrom = (...queues: string[]) => {
    const event: SQSEvent = { Records: queues.map(recordFrom) };
    return deliveriesOf(event, { queues: urls });
  };

  it('becomes deliveries with bare attributes', () => {
    const attributes = {
      text: { dataType: 'String', stringValue: 'a' },
      bytes: { dataType: 'Binary.png', binaryValue: 'AP8Q' },
    };
    expect(deliveriesFrom('Bank.fifo')).toEqual([
      {
        queue: 'input',
        receiptHandle: 'receipt',
        payload: { body: 'body', attributes },
        origin: { sqsMessageId: 'id', sender: 'ada', sentAt: 5, sequence: '7' },
        group: 'g',
        receiveCount: 2,
      },
    ]);
  });

  it('is placed by the whole name of its queue', () => {
    expect(deliveriesFrom('Bank_0', 'ank_0', 'Bank_4').map(({ queue }) => queue)).toEqual([0, 'input', 'input']);
  });
});

it("the monitor writes JSON lines, with metrics in CloudWatch's embedded format", () => {
  const lines: string[] = [];
  const monitor = cloudWatchMonitor('Bank', (line) => lines.push(line));
  monitor.log('warn', 'Aborted', { messageId: 'm', level: 'mine' });
  monitor.metrics({});
  monitor.metrics({ Committed: 3, OldestWaitSeconds: 0, Aborted: undefined });

  const Metrics = [
    { Name: 'Committed', Unit: 'Count' },
    { Name: 'OldestWaitSeconds', Unit: 'Seconds' },
  ];
  const CloudWatchMetrics = [{ Namespace: 'sqs-antidote', Dimensions: [['application']], Metrics }];
  expect(lines.map((line) => JSON.parse(line))).toEqual([
    { level: 'WARN', message: 'Aborted', timestamp: expect.any(String), application: 'Bank', messageId: 'm' },
    {
      _aws: { Timestamp: expect.any(Number), CloudWatchMetrics },
      application: 'Bank',
      Committed: 3,
      OldestWaitSeconds: 0,
    },
  ]);
});

it("the system clock waits longer than one of Node's timers can, and can be cancelled on the way", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const fired: string[] = [];
  systemClock.after(30 * DAY, () => fired.push('kept'));
  const cancel = systemClock.after(30 * DAY, () => fired.push('cancelled'));

  vi.advanceTimersByTime(30 * DAY - 1);
  expect(fired).toEqual([]);
  cancel();
  vi.advanceTimersByTime(1);
  expect(fired).toEqual(['kept']);
});

describe('a bundle', () => {
  async function clientsIn(entry: string, importedBy: (kind: string) => boolean): Promise<string[]> {
    const { metafile } = await build({
      entryPoints: [entry],
      bundle: true,
      packages: 'external',
      platform: 'node',
      metafile: true,
      write: false,
    });
    const clients = new Set<string>();
    // A set's iteration takes in what is added on the way.
    const files = new Set([entry]);
    for (const file of files) {
      for (const { path, kind } of metafile.inputs[file]?.imports ?? []) {
        if (path.startsWith('@aws-sdk/client-')) clients.add(path);
        else if (importedBy(kind)) files.add(path);
      }
    }
    return [...clients];
  }

  it('of all the ports loads only DynamoDB at the start', async () => {
    expect(await clientsIn('shared/aws/ports.ts', (kind) => kind !== 'dynamic-import')).toEqual([
      '@aws-sdk/client-dynamodb',
    ]);
  });

  it('of the queues holds only SQS', async () => {
    expect(await clientsIn('shared/aws/queues.ts', () => true)).toEqual(['@aws-sdk/client-sqs']);
  });
});
