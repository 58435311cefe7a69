import { fileURLToPath } from 'node:url';
import { Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { QueuedApplication } from 'sqs-antidote/cdk';
import { indexShards } from './shards.ts';

/** The applications that the console's tests break and mend. */
export class IncidentStack extends Stack {
  constructor(scope, id) {
    super(scope, id);
    const application = (applicationName, retry) =>
      new QueuedApplication(this, applicationName, {
        applicationName,
        fifo: true,
        player: { entry: fileURLToPath(new URL('incident-player.ts', import.meta.url)), timeout: Duration.seconds(30) },
        visibilityTimeout: Duration.seconds(30),
        retry: { inputAttempts: 1, ...retry },
        indexShards,
        alarms: false,
        dashboard: false,
        removalPolicy: RemovalPolicy.DESTROY,
      });
    application('Incident', { queues: [0], delays: [Duration.seconds(1)], attemptsPerQueue: 1 });
    application('Till', { queues: [] }).connect(application('Clearing', { queues: [] }));
  }
}
