import { randomUUID } from 'node:crypto';
import {
  CreateTableCommand,
  DeleteTableCommand,
  DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  ScanCommand,
  UpdateItemCommand,
  waitUntilTableExists,
} from '@aws-sdk/client-dynamodb';
import {
  CreateEventBusCommand,
  EventBridgeClient,
  PutRuleCommand,
  PutTargetsCommand,
} from '@aws-sdk/client-eventbridge';
import {
  CreateEventSourceMappingCommand,
  CreateFunctionCommand,
  DeleteEventSourceMappingCommand,
  LambdaClient,
  waitUntilFunctionActiveV2,
} from '@aws-sdk/client-lambda';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { CreateQueueCommand, GetQueueAttributesCommand, SQSClient } from '@aws-sdk/client-sqs';
import { DeleteParameterCommand, PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { unmarshall } from '@aws-sdk/util-dynamodb';
import { strToU8, zipSync } from 'fflate';
import { describe, expect, it, onTestFinished } from 'vitest';
import { s3Blobs } from '../../shared/aws/blobs.ts';
import { eventBridgeBus } from '../../shared/aws/bus.ts';
import { counterUpdate } from '../../shared/aws/counters.ts';
import { type Deployment, encodeDeployment, parameterName, TABLE } from '../../shared/aws/deployment.ts';
import { findDeployment, listDeployments, UnknownApplicationError } from '../../shared/aws/discovery.ts';
import { lambdaExceptionClass } from '../../shared/aws/exception-class.ts';
import { lambdaMappings } from '../../shared/aws/mappings.ts';
import { sqsQueues } from '../../shared/aws/queues.ts';
import { storedKey } from '../../shared/aws/rows.ts';
import { dynamoStore } from '../../shared/aws/store.ts';
import { type Announcement, EVENT_SOURCE } from '../../shared/core/model/events.ts';
import { DAY, MINUTE, SECOND } from '../../shared/core/model/settings.ts';
import { FORMATS } from '../../shared/core/table/format.ts';
import { keys } from '../../shared/core/table/keys.ts';
import { blobsContract } from '../contract/blobs.ts';
import { busContract } from '../contract/bus.ts';
import { NOW, put, receipt, SETTINGS } from '../contract/fixtures.ts';
import { mappingsContract } from '../contract/mappings.ts';
import { queuesContract } from '../contract/queues.ts';
import { storeContract } from '../contract/store.ts';
import { OUR_TABLE, type TableShape } from '../support/table-shape.ts';

// Each test makes its own resources, so that no player consumes its messages and no other test sees its items.
const dynamo = new DynamoDBClient();
const sqs = new SQSClient({ useQueueUrlAsEndpoint: false });
const lambda = new LambdaClient();

const newName = () => `ports-${randomUUID()}`;
const WAITING = { maxWaitTime: 100, minDelay: 1 };

// A busy emulator is far slower than AWS.
const CONFIG = { requestTimeoutMs: MINUTE };

async function createTable(shape: TableShape): Promise<string> {
  const TableName = newName();
  await dynamo.send(new CreateTableCommand({ TableName, BillingMode: 'PAY_PER_REQUEST', ...shape }));
  await waitUntilTableExists({ client: dynamo, ...WAITING }, { TableName });
  onTestFinished(async () => void (await dynamo.send(new DeleteTableCommand({ TableName }))));
  return TableName;
}

const createOurTable = () => createTable(OUR_TABLE);

async function createQueue(Attributes: Record<string, string> = {}) {
  const QueueName = newName() + (Attributes.FifoQueue ? '.fifo' : '');
  const { QueueUrl = '' } = await sqs.send(new CreateQueueCommand({ QueueName, Attributes }));
  const found = await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['QueueArn'] }));
  return { url: QueueUrl, arn: found.Attributes?.QueueArn };
}

async function createFunction(handler: string): Promise<string> {
  const FunctionName = newName();
  await lambda.send(
    new CreateFunctionCommand({
      FunctionName,
      Runtime: 'nodejs24.x',
      Handler: 'index.handler',
      Role: 'arn:aws:iam::000000000000:role/ports',
      Timeout: 30,
      Code: { ZipFile: zipSync({ 'index.js': strToU8(`exports.handler = ${handler};`) }) },
    }),
  );
  await waitUntilFunctionActiveV2({ client: lambda, ...WAITING }, { FunctionName });
  return FunctionName;
}

storeContract(async () => {
  const table = await createTable({
    KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
    AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
  });
  async function userItems() {
    const { Items = [] } = await dynamo.send(new ScanCommand({ TableName: table, ConsistentRead: true }));
    return Items.map((item) => unmarshall(item));
  }
  return { store: dynamoStore(await createOurTable(), CONFIG), table, userItems };
});

queuesContract(async () => {
  // A retry queue has a delay of its own, which an entry's must override.
  const [input, retry] = await Promise.all([createQueue({ FifoQueue: 'true' }), createQueue({ DelaySeconds: '900' })]);
  return { queues: sqsQueues({ input: input.url, 0: retry.url }, CONFIG), url: retry.url, pass: async () => {} };
});

blobsContract(async () => {
  const Bucket = newName();
  await new S3Client({ forcePathStyle: true }).send(new CreateBucketCommand({ Bucket }));
  return s3Blobs(Bucket, CONFIG);
});

busContract(async () => {
  const client = new EventBridgeClient();
  const EventBusName = newName();
  const { url, arn } = await createQueue();
  await client.send(new CreateEventBusCommand({ Name: EventBusName }));
  await client.send(
    new PutRuleCommand({ EventBusName, Name: 'all', EventPattern: JSON.stringify({ source: [EVENT_SOURCE] }) }),
  );
  await client.send(new PutTargetsCommand({ EventBusName, Rule: 'all', Targets: [{ Id: 'queue', Arn: arn }] }));

  const queues = sqsQueues({}, CONFIG);
  const events: Announcement[] = [];
  async function heard() {
    for (const { payload } of await queues.receive({ url }, 10 * MINUTE)) {
      const event = JSON.parse(payload.body);
      events.push({ 'detail-type': event['detail-type'], detail: event.detail });
    }
    return events;
  }
  return { bus: eventBridgeBus(EventBusName, CONFIG), heard };
});

mappingsContract(async () => {
  const FunctionName = await createFunction('async () => {}');
  async function createMapping() {
    const EventSourceArn = (await createQueue()).arn;
    const { UUID = '' } = await lambda.send(new CreateEventSourceMappingCommand({ FunctionName, EventSourceArn }));
    onTestFinished(async () => void (await lambda.send(new DeleteEventSourceMappingCommand({ UUID }))));
    return UUID;
  }
  return lambdaMappings([await createMapping(), await createMapping()], CONFIG);
});

describe('the table', () => {
  // The emulator lets a malformed expression pass inside a transaction. A lone put covers the version conditions.
  it("accepts the counters' expression in a single-item call", async () => {
    const table = await createOurTable();
    const by = { dead: 1, held: -2, parked: 3, staleCopies: 4 };
    await dynamo.send(new UpdateItemCommand(counterUpdate(table, by)));

    expect(await dynamoStore(table, CONFIG).counts()).toEqual(by);
  });

  it('has a time to live in seconds', async () => {
    const TableName = await createOurTable();
    await dynamoStore(TableName, CONFIG).commit([put(receipt('a'))]);
    const { Item } = await dynamo.send(new GetItemCommand({ TableName, Key: storedKey(keys.message('a')) }));

    expect(Number(Item?.[TABLE.timeToLive]?.N)).toBe(Math.ceil((NOW + 15 * DAY) / SECOND));
  });

  it('is not misread when an item has a later format', async () => {
    const TableName = await createOurTable();
    const later = FORMATS.newest + 1;
    const Item = { ...storedKey(keys.message('a')), format: { N: String(later) }, data: { S: '{}' } };
    await dynamo.send(new PutItemCommand({ TableName, Item }));

    await expect(dynamoStore(TableName, CONFIG).get([keys.message('a')])).rejects.toThrow(
      new RegExp(`format ${later}.*Upgrade`),
    );
  });

  it("refuses a handler's write to a table that does not exist", async () => {
    const store = dynamoStore(await createOurTable(), CONFIG);
    const write = { Put: { TableName: 'missing', Item: { id: 'a' } } };

    expect(await store.commit([put(receipt('a')), { type: 'write', write }])).toMatchObject({ status: 'refused' });
  });
});

describe('the exception-class function', () => {
  const invoke = async (handler: string) =>
    lambdaExceptionClass({
      settings: { ...SETTINGS, exceptionClass: { timeoutMs: MINUTE } },
      exceptionClassFunction: await createFunction(handler),
    }).invoke({ id: 'm', claim: 'c' });

  it('gets the request and gives its result', async () => {
    const handler = "async ({ id, claim }) => ({ status: 'failed', reason: { name: id, message: claim } })";
    expect(await invoke(handler)).toEqual({ status: 'failed', reason: { name: 'm', message: 'c' } });
  });

  it('fails with what it threw', async () => {
    expect(await invoke("async () => { throw new Error('no refund'); }")).toMatchObject({
      status: 'failed',
      reason: { message: expect.stringContaining('no refund') },
    });
  });
});

describe('discovery', () => {
  it('finds a deployment by its name and in the list', async () => {
    const ssm = new SSMClient();
    const application = newName();
    const Name = parameterName(application);
    const deployment: Deployment = {
      formatVersion: 1,
      settings: { ...SETTINGS, application },
      table: await createOurTable(),
      bucket: 'bucket',
      bus: 'default',
      queues: { input: (await createQueue()).url, dead: (await createQueue()).url },
    };
    await ssm.send(
      new PutParameterCommand({ Name, Type: 'String', Value: JSON.stringify(encodeDeployment(deployment)) }),
    );
    onTestFinished(async () => void (await ssm.send(new DeleteParameterCommand({ Name }))));

    expect(await findDeployment(application, CONFIG)).toEqual(deployment);
    expect(await listDeployments(CONFIG)).toContainEqual(deployment);
  });

  it('names an application that is not deployed', async () => {
    const finding = findDeployment('Nowhere', CONFIG);
    await expect(finding).rejects.toThrow(UnknownApplicationError);
    await expect(finding).rejects.toThrow('Nowhere');
  });
});
