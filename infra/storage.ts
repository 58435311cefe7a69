import { type RemovalPolicy, Token } from 'aws-cdk-lib';
import {
  AttributeType,
  BillingMode,
  ProjectionType,
  Table,
  TableEncryption,
  type WarmThroughput,
} from 'aws-cdk-lib/aws-dynamodb';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { BlockPublicAccess, Bucket, BucketEncryption } from 'aws-cdk-lib/aws-s3';
import type { Construct } from 'constructs';
import { TABLE } from '../shared/aws/deployment.ts';
import { SettingsError } from '../shared/core/model/errors.ts';
import { acknowledge } from './nag.ts';
import type { QueuedApplicationProps } from './props.ts';

/** The encryption and removal policy of every resource that holds messages. */
export interface StorageSettings {
  readonly encryptionKey: IKey | undefined;
  readonly removalPolicy: RemovalPolicy;
}

const text = (name: string) => ({ name, type: AttributeType.STRING });

/** What a new on-demand table starts with. DynamoDB never lowers it. */
const INITIAL_THROUGHPUT = { readUnitsPerSecond: 12_000, writeUnitsPerSecond: 4000 } as const;

export function warmThroughputOf({ warmThroughput }: QueuedApplicationProps): WarmThroughput | undefined {
  if (!warmThroughput) return undefined;
  const given = (['readUnitsPerSecond', 'writeUnitsPerSecond'] as const).flatMap((name) => {
    const units = warmThroughput[name];
    return units === undefined ? [] : [{ name, units, least: INITIAL_THROUGHPUT[name] }];
  });
  if (given.length === 0) throw new SettingsError('warmThroughput is empty. Set writeUnitsPerSecond, or leave it out.');
  for (const { name, units, least } of given) {
    if (Token.isUnresolved(units) || (Number.isInteger(units) && units >= least)) continue;
    throw new SettingsError(
      `warmThroughput.${name} is ${units}. Use a whole number of at least ${least}, which a new table already has.`,
    );
  }
  return warmThroughput;
}

export function createTable(
  scope: Construct,
  { encryptionKey, removalPolicy }: StorageSettings,
  warmThroughput: WarmThroughput | undefined,
): Table {
  const { statusIndex, dueIndex } = TABLE;
  const table = new Table(scope, 'Table', {
    partitionKey: text(TABLE.partitionKey),
    sortKey: text(TABLE.sortKey),
    timeToLiveAttribute: TABLE.timeToLive,
    billingMode: BillingMode.PAY_PER_REQUEST,
    warmThroughput,
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
    ...(encryptionKey && { encryption: TableEncryption.CUSTOMER_MANAGED, encryptionKey }),
    removalPolicy,
  });
  table.addGlobalSecondaryIndex({
    indexName: statusIndex.name,
    partitionKey: text(statusIndex.partitionKey),
    sortKey: text(statusIndex.sortKey),
    projectionType: ProjectionType.INCLUDE,
    nonKeyAttributes: [...statusIndex.projected],
    warmThroughput,
  });
  table.addGlobalSecondaryIndex({
    indexName: dueIndex.name,
    partitionKey: text(dueIndex.partitionKey),
    sortKey: { name: dueIndex.sortKey, type: AttributeType.NUMBER },
    projectionType: ProjectionType.KEYS_ONLY,
    warmThroughput,
  });
  return table;
}

/** It has no expiry rule, since a dead message's payload stays until an operator removes the message. */
export function createBucket(scope: Construct, { encryptionKey, removalPolicy }: StorageSettings): Bucket {
  const bucket = new Bucket(scope, 'Bucket', {
    blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
    enforceSSL: true,
    encryption: BucketEncryption.S3_MANAGED,
    ...(encryptionKey && { encryption: BucketEncryption.KMS, encryptionKey, bucketKeyEnabled: true }),
    removalPolicy,
  });
  acknowledge(
    bucket,
    'S1',
    'It is private, and holds only the large bodies of queued messages. SQS logs no access either.',
  );
  return bucket;
}
