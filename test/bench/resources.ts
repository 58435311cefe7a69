import { randomBytes } from 'node:crypto';
import { CreateTableCommand, DeleteTableCommand, DynamoDBClient, waitUntilTableExists } from '@aws-sdk/client-dynamodb';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { CreateQueueCommand, DeleteQueueCommand, SQSClient } from '@aws-sdk/client-sqs';
import { DeleteParameterCommand, PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { type Deployment, encodeDeployment, parameterName } from '../../shared/aws/deployment.ts';
import {
  DEFAULT_PLAYER_TIMEOUT_MS,
  DEFAULTS,
  queueName,
  RETRY_QUEUES,
  type RungOrDead,
  timeoutsWithin,
} from '../../shared/core/model/settings.ts';
import { buildLadder } from '../../shared/core/retry/ladder.ts';
import { OUR_TABLE, type TableShape } from '../support/table-shape.ts';

/** An application with the default settings, and the other contenders' tables. No mapping reads its queues. */
export interface Resources {
  readonly deployment: Deployment;
  readonly ordersTable: string;
  readonly idempotencyTable: string;
  /** Goes straight to the emulator, so its calls are not counted. */
  readonly dynamo: DynamoDBClient;
  remove(): Promise<void>;
}

const KEYED_BY_ID: TableShape = {
  KeySchema: [{ AttributeName: 'id', KeyType: 'HASH' }],
  AttributeDefinitions: [{ AttributeName: 'id', AttributeType: 'S' }],
};

export async function createResources(fifo: boolean, noWaits = false): Promise<Resources> {
  const application = `bench-${randomBytes(4).toString('hex')}`;
  const dynamo = new DynamoDBClient();
  const sqs = new SQSClient({ useQueueUrlAsEndpoint: false });
  const ssm = new SSMClient();
  const removals: (() => Promise<unknown>)[] = [];

  async function createTable(TableName: string, shape: TableShape): Promise<string> {
    await dynamo.send(new CreateTableCommand({ TableName, BillingMode: 'PAY_PER_REQUEST', ...shape }));
    await waitUntilTableExists({ client: dynamo, maxWaitTime: 60, minDelay: 0.1 }, { TableName });
    removals.push(() => dynamo.send(new DeleteTableCommand({ TableName })));
    return TableName;
  }

  async function createQueue(queue: RungOrDead): Promise<string> {
    const isFifo = fifo && queue === 'input';
    const QueueName = queueName(application, queue) + (isFifo ? '.fifo' : '');
    const Attributes = isFifo ? { FifoQueue: 'true' } : undefined;
    const { QueueUrl = '' } = await sqs.send(new CreateQueueCommand({ QueueName, Attributes }));
    removals.push(() => sqs.send(new DeleteQueueCommand({ QueueUrl })));
    return QueueUrl;
  }

  await new S3Client({ forcePathStyle: true }).send(new CreateBucketCommand({ Bucket: application }));
  const retryQueues = await Promise.all(RETRY_QUEUES.map(async (queue) => [queue, await createQueue(queue)] as const));
  const deployment: Deployment = {
    formatVersion: 1,
    settings: {
      ...DEFAULTS,
      ...timeoutsWithin(DEFAULT_PLAYER_TIMEOUT_MS),
      playerTimeoutMs: DEFAULT_PLAYER_TIMEOUT_MS,
      application,
      fifo,
      ladder: buildLadder({ delaysMs: noWaits ? RETRY_QUEUES.map(() => 0) : undefined }),
      connections: {},
    },
    table: await createTable(application, OUR_TABLE),
    bucket: application,
    bus: 'default',
    // Only the supervisor's scenarios create it.
    playerFunction: application,
    queues: { input: await createQueue('input'), dead: await createQueue('dead'), ...Object.fromEntries(retryQueues) },
  };
  const Name = parameterName(application);
  await ssm.send(
    new PutParameterCommand({ Name, Type: 'String', Value: JSON.stringify(encodeDeployment(deployment)) }),
  );
  removals.push(() => ssm.send(new DeleteParameterCommand({ Name })));

  return {
    deployment,
    ordersTable: await createTable(`${application}-orders`, KEYED_BY_ID),
    idempotencyTable: await createTable(`${application}-idempotency`, KEYED_BY_ID),
    dynamo,
    remove: async () => void (await Promise.all(removals.map((remove) => remove()))),
  };
}
