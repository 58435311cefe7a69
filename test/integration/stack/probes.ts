import { fileURLToPath } from 'node:url';
import { Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import { Rule } from 'aws-cdk-lib/aws-events';
import { SqsQueue } from 'aws-cdk-lib/aws-events-targets';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { QueuedApplication } from 'sqs-antidote/cdk';
import { indexShards } from './shards.ts';

const here = (file) => fileURLToPath(new URL(file, import.meta.url));
const seconds = (...counts) => counts.map((count) => Duration.seconds(count));
const removalPolicy = RemovalPolicy.DESTROY;
/** A crashed message comes back only when its timeout is over. Tests with no crashes leave a busy machine more time. */
const TIMEOUTS = { short: Duration.seconds(6), ample: Duration.seconds(30) };

/** One application for each test file, all with the same scripted player. */
export class ProbesStack extends Stack {
  constructor(scope, id) {
    super(scope, id);
    const ledger = new Table(this, 'Ledger', {
      tableName: 'ProbeLedger',
      partitionKey: { name: 'account', type: AttributeType.STRING },
      billingMode: BillingMode.PAY_PER_REQUEST,
      removalPolicy,
    });
    const probe = (applicationName, timeout, props = {}) => {
      const application = new QueuedApplication(this, applicationName, {
        applicationName,
        // The emulators do not limit a function's memory, so Node does.
        player: {
          entry: here('probe.ts'),
          timeout,
          environment: { NODE_OPTIONS: '--max-old-space-size=128' },
        },
        visibilityTimeout: timeout,
        retry: { queues: [0], delays: seconds(1), inputAttempts: 1, attemptsPerQueue: 1 },
        indexShards,
        alarms: false,
        dashboard: false,
        removalPolicy,
        ...props,
      });
      ledger.grantReadWriteData(application);
      application.addEnvironment('LEDGER_TABLE', ledger.tableName);
      return application;
    };

    const ladder = probe('Ladder', TIMEOUTS.ample, {
      retry: { delays: seconds(1, 2, 3, 4, 5), inputAttempts: 2, attemptsPerQueue: 2 },
      exceptionClass: { entry: here('probe-exception-class.ts') },
    });
    new Rule(this, 'LadderEvents', {
      eventBus: ladder.eventBus,
      eventPattern: { source: ['sqs-antidote'] },
      targets: [new SqsQueue(new Queue(this, 'LadderFeed', { queueName: 'LadderFeed' }))],
    });
    probe('Crashes', TIMEOUTS.short);
    probe('Load', TIMEOUTS.short, { retry: { queues: [0], delays: seconds(1), inputAttempts: 1 } });
    probe('Ordered', TIMEOUTS.ample, {
      fifo: true,
      retry: { queues: [0], delays: seconds(2), inputAttempts: 1, attemptsPerQueue: 2 },
    });
  }
}
