import type { RemovalPolicy } from 'aws-cdk-lib';
import { AttributeType, BillingMode, ProjectionType, Table, TableEncryption } from 'aws-cdk-lib/aws-dynamodb';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { BlockPublicAccess, Bucket, BucketEncryption } from 'aws-cdk-lib/aws-s3';
import type { Construct } from 'constructs';
import { TABLE } from '../shared/aws/deployment.ts';
import { acknowledge } from './nag.ts';

/** The encryption and removal policy of every resource that holds messages. */
export interface Safekeeping {
  readonly encryptionKey: IKey | undefined;
  readonly removalPolicy: RemovalPolicy;
}

const text = (name: string) => ({ name, type: AttributeType.STRING });

export function createTable(scope: Construct, { encryptionKey, removalPolicy }: Safekeeping): Table {
  const { statusIndex, dueIndex } = TABLE;
  const table = new Table(scope, 'Table', {
    partitionKey: text(TABLE.partitionKey),
    sortKey: text(TABLE.sortKey),
    timeToLiveAttribute: TABLE.timeToLive,
    billingMode: BillingMode.PAY_PER_REQUEST,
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
  });
  table.addGlobalSecondaryIndex({
    indexName: dueIndex.name,
    partitionKey: text(dueIndex.partitionKey),
    sortKey: { name: dueIndex.sortKey, type: AttributeType.NUMBER },
    projectionType: ProjectionType.KEYS_ONLY,
  });
  return table;
}

/** It has no expiry rule, since a dead message's payload stays until an operator removes the message. */
export function createBucket(scope: Construct, { encryptionKey, removalPolicy }: Safekeeping): Bucket {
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
