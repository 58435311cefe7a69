// Usage: every-option.ts FOLDER. Writes the templates that `.ci/run` gives to cfn-lint.
import { App, Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { EventBus, Rule } from 'aws-cdk-lib/aws-events';
import { SnsTopic, SqsQueue } from 'aws-cdk-lib/aws-events-targets';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { QueuedApplication } from 'sqs-antidote/cdk';
import cdkJson from '../../cdk.json' with { type: 'json' };
import { example } from '../../examples/common.ts';
import { ExamplesStack } from '../../examples/stack.ts';

const { days, minutes, seconds } = Duration;
const app = new App({ outdir: process.argv[2], context: { ...cdkJson.context, 'aws:cdk:bundling-stacks': [] } });
new ExamplesStack(app, 'Examples');

const stack = new Stack(app, 'EveryOption');
// The CDK makes every function depend on its role, which cfn-lint calls redundant.
stack.addMetadata('cfn-lint', { config: { ignore_checks: ['W3005'] } });
const entry = example('bank/player.ts');
const oncall = new Topic(stack, 'Oncall');

const orders = new QueuedApplication(stack, 'Orders', {
  applicationName: 'Orders',
  player: { entry, timeout: minutes(2), reservedConcurrentExecutions: 50 },
  exceptionClass: { entry, timeout: seconds(20) },
  fifo: true,
  contentBasedDeduplication: true,
  retry: { queues: [0, 4], delays: [seconds(5), days(1)], attemptsPerQueue: 2, inputAttempts: 1, jitter: 0.2 },
  circuitBreaker: { failures: 50, probeInterval: minutes(1), maxOpen: days(3) },
  handlerTimeout: seconds(10),
  visibilityTimeout: minutes(10),
  handlersPerInvocation: 2,
  maxConcurrency: 30,
  retention: days(30),
  maxChainLength: 10,
  indexShards: 4,
  warmThroughput: { readUnitsPerSecond: 15_000, writeUnitsPerSecond: 10_000 },
  supervisor: { interval: minutes(5), grace: minutes(2) },
  eventBus: new EventBus(stack, 'Shared'),
  encryptionKey: new Key(stack, 'Key'),
  removalPolicy: RemovalPolicy.RETAIN,
  logRetention: RetentionDays.ONE_YEAR,
  alarms: { actions: [new SnsAction(oncall)], maxWait: days(2) },
});

// These options cannot go with the ones above.
const mail = new QueuedApplication(stack, 'Mail', {
  applicationName: 'Mail',
  player: { entry },
  poisonMessages: 'disable-queue',
  inputQueue: new Queue(stack, 'Existing', { visibilityTimeout: minutes(10), retentionPeriod: days(14) }),
  batchSize: 100,
  maxBatchingWindow: seconds(5),
});

const billing = QueuedApplication.fromApplicationName(stack, 'Billing', 'Billing', { fifo: true });
for (const other of [mail, billing]) orders.connect(other);
for (const application of [orders, billing]) application.onDeadLetter('Page', { target: new SnsTopic(oncall) });
orders.onCircuitOpened('Outage', { target: new SnsTopic(oncall) });
orders.onCircuitClosed('Recovery', { target: new SnsTopic(oncall) });
orders.allowSendTo(new Queue(stack, 'Outside'));
orders.allowPublishTo(new EventBus(stack, 'Sales'));
orders.allowPublishTo(new Topic(stack, 'Receipts', { fifo: true, masterKey: new Key(stack, 'ReceiptsKey') }));
for (const grant of ['grantSend', 'grantInspect', 'grantRecover', 'grantOperate']) {
  orders[grant](new Role(stack, grant, { assumedBy: new ServicePrincipal('lambda.amazonaws.com') }));
}
new Rule(stack, 'Placed', {
  eventPattern: { source: ['shop'] },
  targets: [new SqsQueue(orders.inputQueue, { messageGroupId: 'shop' })],
});
app.synth();
