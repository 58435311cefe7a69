import { Stack, Token } from 'aws-cdk-lib';
import type { CfnFunction, Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { DEPLOYMENT_VARIABLE, type Deployment, encodeDeployment } from '../shared/aws/deployment.ts';
import { queueName } from '../shared/core/model/settings.ts';
import { busName } from './events.ts';
import { inputQueueName } from './queues.ts';

/** Lambda's limit on all of a function's variables, as one JSON object. A standard parameter's is the same. */
const MAX_ENVIRONMENT_BYTES = 4096;

/** Stands for a value that only CloudFormation knows. No bucket or function has a longer name. */
const TYPICAL_VALUE = 'x'.repeat(64);
const MAPPING_ID = '00000000-0000-0000-0000-000000000000';
const QUEUE_URL_PREFIX = 'https://sqs.ap-southeast-2.amazonaws.com/123456789012/';

export function checkEnvironmentSize(fn: LambdaFunction, describe: () => Deployment): void {
  fn.node.addValidation({
    validate() {
      const bytes = Buffer.byteLength(JSON.stringify(likelyVariables(fn, describe())));
      if (bytes <= MAX_ENVIRONMENT_BYTES) return [];
      return [
        `The environment would take about ${bytes} bytes, and Lambda allows ${MAX_ENVIRONMENT_BYTES}. ` +
          'Move large variables to Parameter Store, or connect fewer applications.',
      ];
    },
  });
}

function likelyVariables(fn: LambdaFunction, deployment: Deployment): Record<string, string> {
  const stack = Stack.of(fn);
  const { environment } = fn.node.defaultChild as CfnFunction;
  const { variables }: { variables: Record<string, unknown> } = stack.resolve(environment);
  const likely = likelyValues(deployment, stack);
  const own = JSON.stringify(encodeDeployment(deployment), (_key, value: unknown) =>
    typeof value === 'string' && Token.isUnresolved(value) ? (likely.get(value) ?? TYPICAL_VALUE) : value,
  );
  const given = Object.entries(variables).map(([name, value]) => [name, likelyText(value)]);
  return { ...Object.fromEntries(given), [DEPLOYMENT_VARIABLE]: own };
}

/** What the deployment's tokens will be, where their length follows from a name. */
function likelyValues({ settings, queues, table, bus, mappings = [] }: Deployment, stack: Stack): Map<string, string> {
  const { application, fifo, ladder, connections } = settings;
  const names = [
    [queues.input, inputQueueName(application, fifo)],
    [queues.dead, queueName(application, 'dead')],
    ...ladder.retryQueues.map(({ queue }) => [queues[queue], queueName(application, queue)]),
    ...Object.entries(connections).map(([other, url]) => [url, inputQueueName(other, true)]),
  ];
  const stackName = Token.isUnresolved(stack.stackName) ? TYPICAL_VALUE : stack.stackName;
  return new Map([
    ...names.map(([url = '', name]) => [url, QUEUE_URL_PREFIX + name] as const),
    ...mappings.map((id) => [id, MAPPING_ID] as const),
    [table, stackName + TYPICAL_VALUE],
    [bus, busName(application).padEnd(TYPICAL_VALUE.length, 'x')],
  ]);
}

/** A resolved value keeps the literal parts of a join. */
function likelyText(value: unknown): string {
  if (typeof value !== 'object' || value === null) return String(value);
  const [separator, parts] = 'Fn::Join' in value ? (value['Fn::Join'] as [string, unknown]) : [];
  return Array.isArray(parts) ? parts.map(likelyText).join(separator) : TYPICAL_VALUE;
}
