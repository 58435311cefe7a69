// What the examples' constructs share. None of it is needed to use QueuedApplication.
import { fileURLToPath } from 'node:url';
import { Duration, RemovalPolicy, Validations } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Runtime } from 'aws-cdk-lib/aws-lambda';
import { NodejsFunction } from 'aws-cdk-lib/aws-lambda-nodejs';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';
import type { QueuedApplicationProps } from 'sqs-antidote/cdk';

const removalPolicy = RemovalPolicy.DESTROY;
const TIMEOUT = Duration.seconds(30);
const SHORT_DELAYS = [1, 1, 1, 2, 2].map((seconds) => Duration.seconds(seconds));

/** The path of a file in this folder. */
export const example = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** Props that suit a demonstration. With the context `shortDelays`, the whole ladder takes 21 seconds. */
export function demoProps(
  scope: Construct,
  playerEntry: string,
  retryQueues?: number[],
): Omit<QueuedApplicationProps, 'applicationName'> {
  const short = String(scope.node.tryGetContext('shortDelays')) === 'true';
  return {
    player: { entry: example(playerEntry), timeout: TIMEOUT },
    retry: { queues: retryQueues, delays: short ? SHORT_DELAYS : undefined },
    visibilityTimeout: short ? TIMEOUT : undefined,
    removalPolicy,
  };
}

export function demoTable(scope: Construct, id: string, partitionKey: string, sortKey?: string): Table {
  return new Table(scope, id, {
    partitionKey: { name: partitionKey, type: AttributeType.STRING },
    sortKey: sortKey === undefined ? undefined : { name: sortKey, type: AttributeType.STRING },
    billingMode: BillingMode.PAY_PER_REQUEST,
    pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
    removalPolicy,
  });
}

export function subscriber(scope: Construct, id: string, entry: string): NodejsFunction {
  const fn = new NodejsFunction(scope, id, {
    entry: example(entry),
    runtime: Runtime.NODEJS_24_X,
    memorySize: 512,
    timeout: Duration.seconds(30),
    // Lambda's default role may write to every log group in the account.
    role: new Role(scope, `${id}Role`, { assumedBy: new ServicePrincipal('lambda.amazonaws.com') }),
    logGroup: new LogGroup(scope, `${id}Logs`, { retention: RetentionDays.ONE_WEEK, removalPolicy }),
    bundling: { bundleAwsSDK: true, mainFields: ['module', 'main'] },
  });
  fn.logGroup.grantWrite(fn);
  Validations.of(fn).acknowledge({
    id: 'AwsSolutions-L1',
    reason: 'It has the same supported runtime as the players.',
  });
  return fn;
}
