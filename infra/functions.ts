import { Duration, type RemovalPolicy } from 'aws-cdk-lib';
import { type IRole, ManagedPolicy, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { RecursiveLoop, Runtime } from 'aws-cdk-lib/aws-lambda';
import { NodejsFunction, type NodejsFunctionProps } from 'aws-cdk-lib/aws-lambda-nodejs';
import { LogGroup, type RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { Construct } from 'constructs';
import { SettingsError } from '../shared/core/model/errors.ts';
import { bundlingOf } from './bundling.ts';
import { acknowledge } from './nag.ts';
import type { HandlerProps, QueuedApplicationProps } from './props.ts';
import type { Timeouts } from './timeouts.ts';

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

/** The functions that run the user's code. */
export function createHandlers(
  scope: Construct,
  { player, exceptionClass }: QueuedApplicationProps,
  timeouts: Timeouts,
  logs: Omit<FunctionSetup, 'timeoutMs'>,
): { player: NodejsFunction; exceptionClass: NodejsFunction | undefined } {
  // Lambda's loop detection stops a chain at about 16 invocations. A message's tickets pass through the player more
  // often than that, and the exception class comes after them all.
  const create = (id: string, props: HandlerProps, timeoutMs: number) =>
    createFunction(scope, id, { ...props, recursiveLoop: RecursiveLoop.ALLOW }, { ...logs, timeoutMs });
  return {
    player: create('Player', player, timeouts.playerMs),
    exceptionClass:
      exceptionClass &&
      timeouts.exceptionClass &&
      create('ExceptionClass', exceptionClass, timeouts.exceptionClass.timeoutMs),
  };
}

/** LocalStack 4.14, the last that needs no account, refuses `nodejs26.x`. */
const DEFAULT_RUNTIME = Runtime.NODEJS_24_X;

/** On an older Node our code would deploy, and then throw. */
function checked(runtime: Runtime): Runtime {
  if (Number(/^nodejs(\d+)/.exec(runtime.name)?.[1]) < 24)
    throw new SettingsError(`A function's runtime is ${runtime.name}. Use nodejs24.x or later.`);
  return runtime;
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
    runtime: checked(props.runtime ?? DEFAULT_RUNTIME),
    memorySize: props.memorySize ?? 512,
    timeout: Duration.millis(timeoutMs),
    role: props.role ?? createRole(scope, `${id}Role`, props.vpc !== undefined),
    logGroup,
    bundling: bundlingOf(props.bundling),
  });
  fn.logGroup.grantWrite(fn);
  if (!props.runtime)
    acknowledge(fn, 'L1', 'nodejs24.x is a supported runtime, and the newest that LocalStack 4.14 accepts.');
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
