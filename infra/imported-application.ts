import { Stack } from 'aws-cdk-lib';
import { EventBus, type IEventBus } from 'aws-cdk-lib/aws-events';
import { type IQueue, Queue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { SettingsError } from '../shared/core/model/errors.ts';
import { ApplicationBase, type IQueuedApplication } from './application-base.ts';
import { busName } from './events.ts';
import type { QueuedApplicationAttributes } from './props.ts';
import { inputQueueName } from './queues.ts';
import { checkedName } from './settings.ts';

/** An application that another CDK app deploys. Its resources are found by name, so it adds none to the stack. */
export class ImportedApplication extends ApplicationBase {
  readonly applicationName: string;
  readonly inputQueue: IQueue;
  readonly eventBus: IEventBus;

  constructor(scope: Construct, id: string, name: string, attributes: QueuedApplicationAttributes) {
    super(scope, id);
    const { inputQueue, eventBus, encryptionKey, fifo = inputQueue?.fifo ?? false } = attributes;
    this.applicationName = checkedName(name);
    if (inputQueue && inputQueue.fifo !== fifo) {
      throw new SettingsError(`fifo is ${fifo}, which does not match inputQueue. Leave out fifo.`);
    }
    const queueArn = Stack.of(this).formatArn({ service: 'sqs', resource: inputQueueName(name, fifo) });
    this.inputQueue =
      inputQueue ?? Queue.fromQueueAttributes(this, 'InputQueue', { queueArn, fifo, keyArn: encryptionKey?.keyArn });
    this.eventBus = eventBus ?? EventBus.fromEventBusName(this, 'Bus', busName(name));
  }

  connect(other: IQueuedApplication): void {
    if (other instanceof ImportedApplication) {
      throw new SettingsError(
        `${this.applicationName} and ${other.applicationName} are both imported. ` +
          'Connect them in the CDK apps that define them.',
      );
    }
    other.connect(this);
  }
}
