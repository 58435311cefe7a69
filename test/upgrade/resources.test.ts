import { join } from 'node:path';
import { Duration } from 'aws-cdk-lib';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { QueuedApplication } from 'sqs-antidote/cdk';
import { expect, test } from 'vitest';
import { entry, newStack, templateOf } from '../infra/synth.ts';
import { needsRelease, RELEASE } from './release.ts';

needsRelease();

/**
 * The emulators replace nothing, so this compares templates. For each type that holds state, these are the properties
 * that CloudFormation cannot change in place. An index cannot be redefined either.
 */
const FIXED_PROPERTIES = {
  'AWS::SQS::Queue': ['QueueName', 'FifoQueue'],
  'AWS::DynamoDB::Table': ['TableName', 'KeySchema', 'AttributeDefinitions', 'LocalSecondaryIndexes'],
  'AWS::DynamoDB::GlobalTable': ['TableName', 'KeySchema', 'AttributeDefinitions', 'LocalSecondaryIndexes'],
  'AWS::S3::Bucket': ['BucketName'],
  'AWS::Logs::LogGroup': ['LogGroupName', 'LogGroupClass'],
  'AWS::Events::EventBus': ['Name', 'EventSourceName'],
  'AWS::SSM::Parameter': ['Name'],
  'AWS::Lambda::Function': ['FunctionName', 'PackageType'],
  'AWS::Lambda::EventSourceMapping': ['EventSourceArn'],
};

function statefulResources(Construct, propsIn) {
  const stack = newStack();
  new Construct(stack, 'Bank', { applicationName: 'Bank', player: { entry }, ...propsIn(stack) });
  const resources = Object.entries(templateOf(stack).toJSON().Resources).filter(
    ([, { Type }]) => Type in FIXED_PROPERTIES,
  );
  return Object.fromEntries(
    resources.map(([logicalId, { Type, DeletionPolicy, Properties = {} }]) => [
      logicalId,
      {
        Type,
        DeletionPolicy,
        fixed: FIXED_PROPERTIES[Type].map((name) => Properties[name]),
        indexes: Properties.GlobalSecondaryIndexes?.map((index) => [
          index.IndexName,
          index.KeySchema,
          index.Projection,
        ]),
      },
    ]),
  );
}

const ownQueue = (stack) =>
  new Queue(stack, 'Own', { visibilityTimeout: Duration.minutes(10), retentionPeriod: Duration.days(14) });

test.each([
  ['the defaults', () => ({})],
  ['FIFO and an exception class', () => ({ fifo: true, exceptionClass: { entry } })],
  ['disable-queue', () => ({ poisonMessages: 'disable-queue' })],
  ['a shorter ladder', () => ({ retry: { queues: [0, 2] } })],
  ["a queue of the user's", (stack) => ({ inputQueue: ownQueue(stack) })],
])('with %s, an upgrade or a rollback replaces no stateful resource', async (_, propsIn) => {
  const released = await import(join(RELEASE, 'infra/index.ts'));
  const before = statefulResources(released.QueuedApplication, propsIn);
  expect(Object.keys(before).length).toBeGreaterThan(8);
  expect(statefulResources(QueuedApplication, propsIn)).toEqual(before);
});
