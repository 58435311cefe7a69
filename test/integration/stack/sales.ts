import { fileURLToPath } from 'node:url';
import { Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import { EventBus, Rule } from 'aws-cdk-lib/aws-events';
import { SqsQueue } from 'aws-cdk-lib/aws-events-targets';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { QueuedApplication } from 'sqs-antidote/cdk';
import { indexShards } from './shards.ts';

const here = (file) => fileURLToPath(new URL(file, import.meta.url));
const removalPolicy = RemovalPolicy.DESTROY;

/** An application with a table, a bus and two topics, each with a queue that shows what it was given. */
export class SalesStack extends Stack {
  constructor(scope, id) {
    super(scope, id);
    const application = new QueuedApplication(this, 'Sales', {
      applicationName: 'Sales',
      player: { entry: here('sales-player.ts') },
      exceptionClass: { entry: here('sales-exception-class.ts') },
      retry: { queues: [0], delays: [Duration.seconds(1)], inputAttempts: 1, attemptsPerQueue: 2 },
      indexShards,
      alarms: false,
      dashboard: false,
      removalPolicy,
    });
    new Table(this, 'Items', {
      tableName: 'SalesItems',
      partitionKey: { name: 'id', type: AttributeType.STRING },
      billingMode: BillingMode.PAY_PER_REQUEST,
      removalPolicy,
    }).grantReadWriteData(application);

    const feed = (queueName) => new Queue(this, queueName, { queueName });
    const eventBus = new EventBus(this, 'Bus', { eventBusName: 'SalesBus' });
    const targets = [new SqsQueue(feed('SalesBusFeed'))];
    new Rule(this, 'Sold', { eventBus, eventPattern: { source: ['sales'] }, targets });
    const topic = new Topic(this, 'Topic', { topicName: 'SalesTopic' });
    topic.addSubscription(new SqsSubscription(feed('SalesTopicFeed'), { rawMessageDelivery: true }));
    const ordered = new Topic(this, 'Ordered', { topicName: 'SalesOrdered.fifo', fifo: true });
    ordered.addSubscription(new SqsSubscription(feed('SalesOrderedFeed.fifo'), { rawMessageDelivery: true }));
    for (const target of [eventBus, topic, ordered]) application.allowPublishTo(target);
  }
}
