import { Stack, Token } from 'aws-cdk-lib';
import { CfnQueue, type IQueue, Queue } from 'aws-cdk-lib/aws-sqs';
import type { Construct, IConstruct } from 'constructs';
import { SettingsError } from '../shared/core/model/errors.ts';

export interface Side extends Construct {
  readonly applicationName: string;
  readonly inputQueue: IQueue;
}

export function checkConnection(one: Side, other: Side): void {
  const names = `${one.applicationName} and ${other.applicationName}`;
  if (one.applicationName === other.applicationName) {
    throw new SettingsError(`${names} have the same name. An application can send to itself without connect().`);
  }
  const [here, there] = [Stack.of(one), Stack.of(other)];
  if (here.environment !== there.environment) {
    throw new SettingsError(`${names} are in different accounts or regions. Give their stacks the same env.`);
  }
  if (here !== there && needsReference(one) && needsReference(other)) {
    throw new SettingsError(
      `Connecting ${names} would make their stacks depend on each other, through their input queues' keys or ` +
        'generated names. Move those keys or queues to a third stack.',
    );
  }
}

/** The other side's input queue. In another stack it is found by name, as references both ways would be a cycle. */
export function inputQueueOf(other: Side, scope: Construct): IQueue {
  const queue = other.inputQueue;
  const queueName = fixedNameOf(queue);
  const stack = Stack.of(scope);
  if (Stack.of(queue) === stack || queueName === undefined) return queue;
  return Queue.fromQueueAttributes(scope, `Connection${other.applicationName}`, {
    queueArn: stack.formatArn({ service: 'sqs', resource: queueName }),
    queueName,
    fifo: queue.fifo,
    keyArn: queue.encryptionMasterKey?.keyArn,
  });
}

function fixedNameOf(queue: IQueue): string | undefined {
  const resource = queue.node.defaultChild;
  return CfnQueue.isCfnQueue(resource) && !Token.isUnresolved(resource.queueName) ? resource.queueName : undefined;
}

/** Whether sending to this side takes a value that only its own stack can give. */
function needsReference(side: Side): boolean {
  const isInSameStack = (resource: IConstruct | undefined) =>
    resource?.node.defaultChild !== undefined && Stack.of(resource) === Stack.of(side);
  const queue = side.inputQueue;
  return isInSameStack(queue.encryptionMasterKey) || (isInSameStack(queue) && fixedNameOf(queue) === undefined);
}
