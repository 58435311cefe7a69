import { Duration, type RemovalPolicy } from 'aws-cdk-lib';
import { type IRole, ManagedPolicy, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Runtime } from 'aws-cdk-lib/aws-lambda';
import { type BundlingOptions, NodejsFunction, type NodejsFunctionProps } from 'aws-cdk-lib/aws-lambda-nodejs';
import { LogGroup, type RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';
import { SettingsError } from '../shared/core/model/errors.ts';
import { acknowledge } from './nag.ts';
import type { QueuedApplicationProps } from './props.ts';

const BUNDLING: BundlingOptions = {
  // The runtime's own copy of the SDK is slower to load, and changes without a deploy.
  bundleAwsSDK: true,
  // Only the SDK's ES modules can be tree-shaken.
  mainFields: ['module', 'main'],
  target: 'node20',
  // Names stay, for stack traces and for errors that are named after their class. `minify` with `keepNames` would
  // keep them too, but slows the making of every closure.
  esbuildArgs: { '--minify-whitespace': true, '--minify-syntax': true },
  // Node reads it only with --enable-source-maps, which adds about a third to a cold start.
  sourceMap: true,
  sourcesContent: false,
};

export interface FunctionSetup {
  readonly timeoutMs: number;
  readonly logRetention: RetentionDays;
  readonly removalPolicy: RemovalPolicy;
}

export function checkHandlers({ player, exceptionClass }: QueuedApplicationProps): void {
  for (const [name, props] of Object.entries({ player, exceptionClass })) {
    // Left to itself, NodejsFunction would look for a handler beside this file.
    if (props && !props.entry && !props.code) throw new SettingsError(`Set ${name}.entry to the path of its module.`);
  }
  if (player.role && player.role === exceptionClass?.role) {
    throw new SettingsError(
      'player and exceptionClass share a role, whose right to invoke the exception class would be a circular ' +
        'dependency. Give each its own role.',
    );
  }
}

/** A function with our defaults under the given props, and with no permission but to write its own log. */
export function createFunction(
  scope: Construct,
  id: string,
  props: NodejsFunctionProps,
  { timeoutMs, logRetention, removalPolicy }: FunctionSetup,
): NodejsFunction {
  const logGroup = props.logGroup ?? new LogGroup(scope, `${id}Logs`, { retention: logRetention, removalPolicy });
  const fn = new NodejsFunction(scope, id, {
    ...props,
    runtime: props.runtime ?? Runtime.NODEJS_24_X,
    memorySize: props.memorySize ?? 512,
    timeout: Duration.millis(timeoutMs),
    role: props.role ?? createRole(scope, `${id}Role`, props.vpc !== undefined),
    logGroup,
    bundling: {
      ...BUNDLING,
      ...props.bundling,
      esbuildArgs: { ...BUNDLING.esbuildArgs, ...props.bundling?.esbuildArgs },
    },
  });
  fn.logGroup.grantWrite(fn);
  if (!props.runtime)
    acknowledge(fn, 'L1', 'nodejs24.x is a supported runtime, and the one that sqs-antidote targets.');
  return fn;
}

/** Lambda's default role may write to every log group in the account. */
function createRole(scope: Construct, id: string, inVpc: boolean): IRole {
  const role = new Role(scope, id, { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
  if (inVpc) {
    const policy = 'service-role/AWSLambdaVPCAccessExecutionRole';
    role.addManagedPolicy(ManagedPolicy.fromAwsManagedPolicyName(policy));
    acknowledge(
      role,
      `IAM4[Policy::arn:<AWS::Partition>:iam::aws:policy/${policy}]`,
      'Lambda needs it to make network interfaces in the VPC.',
    );
  }
  return role;
}
