import { fileURLToPath } from 'node:url';
import { Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { QueuedApplication } from 'sqs-antidote/cdk';
import { indexShards } from './shards.ts';

/** The command's own application, so that its bulk verbs touch no other test's messages. */
export class DeskStack extends Stack {
  constructor(scope, id) {
    super(scope, id);
    new QueuedApplication(this, 'Desk', {
      applicationName: 'Desk',
      fifo: true,
      player: { entry: fileURLToPath(new URL('desk-player.ts', import.meta.url)), timeout: Duration.seconds(30) },
      visibilityTimeout: Duration.seconds(30),
      retry: { queues: [], inputAttempts: 1 },
      indexShards,
      alarms: false,
      dashboard: false,
      removalPolicy: RemovalPolicy.DESTROY,
    });
    new Queue(this, 'Old', { queueName: 'desk-old-dlq', removalPolicy: RemovalPolicy.DESTROY });
  }
}
