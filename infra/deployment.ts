import { Lazy, Stack } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { IEventSourceMapping, Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import type { Construct } from 'constructs';
import { DEPLOYMENT_VARIABLE, type Deployment, encodeDeployment, parameterName } from '../shared/aws/deployment.ts';
import { type Settings, timeoutsWithin } from '../shared/core/model/settings.ts';
import { checkEnvironmentSize } from './environment-size.ts';
import type { Queues } from './queues.ts';
import type { OwnSettings } from './settings.ts';

interface Parts {
  readonly settings: OwnSettings;
  /** Input queue URLs by application. It is read at the end of the synth, so it may still grow. */
  readonly connections: ReadonlyMap<string, string>;
  readonly queues: Queues;
  readonly table: ITable;
  readonly bucket: IBucket;
  readonly bus: string;
  readonly player: LambdaFunction;
  readonly exceptionClass: LambdaFunction | undefined;
  readonly supervisor: LambdaFunction;
  readonly mappings: readonly IEventSourceMapping[];
}

/**
 * Each function gets only the part of the `Deployment` that it needs. Naming a resource that is created after it would
 * make a CloudFormation cycle.
 */
export function storeDeployment(scope: Construct, parts: Parts): void {
  const { settings, queues, exceptionClass } = parts;
  const exceptionClassFunction = exceptionClass?.functionName;
  const mappings = parts.mappings.map((mapping) => mapping.eventSourceMappingId);
  const logGroup = parts.player.logGroup.logGroupName;
  const common = (own?: Partial<Settings>): Deployment => ({
    formatVersion: 1,
    settings: { ...settings, connections: Object.fromEntries(parts.connections), ...own },
    table: parts.table.tableName,
    bucket: parts.bucket.bucketName,
    bus: parts.bus,
    queues: {
      input: queues.input.queueUrl,
      dead: queues.dead.queueUrl,
      ...Object.fromEntries([...queues.retry].map(([number, queue]) => [number, queue.queueUrl])),
    },
  });

  setDeploymentVariable(parts.player, () => ({ ...common(), exceptionClassFunction }));
  setDeploymentVariable(parts.supervisor, () => ({ ...common(), mappings, playerFunction: parts.player.functionName }));
  if (exceptionClass && settings.exceptionClass) {
    const timeouts = timeoutsWithin(settings.exceptionClass.timeoutMs);
    setDeploymentVariable(exceptionClass, () => common(timeouts));
  }
  new StringParameter(scope, 'Parameter', {
    parameterName: parameterName(settings.application),
    description: `The queues, table and settings of ${settings.application}`,
    stringValue: lazyJson(scope, () => ({ ...common(), exceptionClassFunction, mappings, logGroup })),
  });
}

const lazyJson = (scope: Construct, describe: () => Deployment) =>
  Stack.of(scope).toJsonString(Lazy.any({ produce: () => encodeDeployment(describe()) }));

function setDeploymentVariable(fn: LambdaFunction, describe: () => Deployment): void {
  fn.addEnvironment(DEPLOYMENT_VARIABLE, lazyJson(fn, describe));
  checkEnvironmentSize(fn, describe);
}
