// The test copies this folder into the release too. Its imports are relative, so each copy uses the code around it.
import { fileURLToPath } from 'node:url';
import { App, Duration, Stack } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import { QueuedApplication } from '../../../infra/index.ts';

const stack = new Stack(new App(), 'Upgrade');
const ledger = new Table(stack, 'Ledger', {
  tableName: 'UpgradeLedger',
  partitionKey: { name: 'account', type: AttributeType.STRING },
  billingMode: BillingMode.PAY_PER_REQUEST,
});

for (const [applicationName, fifo] of [
  ['Plain', false],
  ['Ordered', true],
] as const) {
  const application = new QueuedApplication(stack, applicationName, {
    applicationName,
    fifo,
    player: { entry: fileURLToPath(new URL('player.ts', import.meta.url)), timeout: Duration.seconds(20) },
    retry: { queues: [0], delays: [Duration.seconds(3)], inputAttempts: 1, attemptsPerQueue: 100 },
  });
  ledger.grantReadWriteData(application);
}
