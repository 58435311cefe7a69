import { Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { QueuedApplication } from 'sqs-antidote/cdk';

export class ShopStack extends Stack {
  constructor(scope: Construct, name: string) {
    super(scope, name);
    const second = Duration.seconds(1);
    new QueuedApplication(this, 'Shop', {
      applicationName: name,
      player: { entry: 'lib/observed.ts' },
      retry: { queues: [0, 1], delays: [second, second], inputAttempts: 1, attemptsPerQueue: 1 },
      removalPolicy: RemovalPolicy.DESTROY,
    });
  }
}
