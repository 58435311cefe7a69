import { Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { AttributeType, BillingMode, type ITable, Table } from 'aws-cdk-lib/aws-dynamodb';
import { EventBus } from 'aws-cdk-lib/aws-events';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { CfnEventSourceMapping, Code } from 'aws-cdk-lib/aws-lambda';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { type IQueue, Queue } from 'aws-cdk-lib/aws-sqs';
import { QueuedApplication } from 'sqs-antidote/cdk';

const removalPolicy = RemovalPolicy.DESTROY;
const idle = () => ({ code: Code.fromInline('exports.handler = async () => ({});'), handler: 'index.handler' });

/** An application with every feature and every grant. Nothing in it runs by itself: the test acts for each function. */
export class AuditedStack extends Stack {
  readonly application: QueuedApplication;
  readonly ledger: Table;
  readonly lost: ITable;
  readonly mail: Queue;
  readonly gone: IQueue;
  readonly sales: EventBus;
  readonly receipts: Topic;
  readonly oldDeadLetters: Queue;
  readonly roles: Record<string, Role>;

  constructor(scope, id) {
    super(scope, id);
    const application = new QueuedApplication(this, 'App', {
      applicationName: 'Audited',
      fifo: true,
      player: { ...idle(), functionName: 'AuditedPlayer' },
      exceptionClass: idle(),
      retry: { queues: [0], delays: [Duration.seconds(1)], inputAttempts: 1, attemptsPerQueue: 1 },
      indexShards: 2,
      alarms: false,
      dashboard: false,
      removalPolicy,
    });
    for (const rule of ['SupervisorSchedule', 'SupervisorWakeUp']) application.node.tryRemoveChild(rule);
    for (const child of application.node.findAll()) if (child instanceof CfnEventSourceMapping) child.enabled = false;

    this.ledger = new Table(this, 'Ledger', {
      tableName: 'AuditedLedger',
      partitionKey: { name: 'account', type: AttributeType.STRING },
      billingMode: BillingMode.PAY_PER_REQUEST,
      removalPolicy,
    });
    // The last two are what the docs tell a user to add for `tx.get`.
    this.ledger.grant(application, 'dynamodb:UpdateItem', 'dynamodb:BatchGetItem', 'dynamodb:ConditionCheckItem');
    this.ledger.grant(application.player, 'dynamodb:PutItem', 'dynamodb:DescribeTable');
    // It does not exist, so a transaction that writes to it is refused whole.
    this.lost = Table.fromTableName(this, 'Lost', 'AuditedLost');
    this.lost.grant(application, 'dynamodb:UpdateItem');
    this.mail = new Queue(this, 'Mail', { queueName: 'AuditedMail' });
    application.allowSendTo(this.mail);
    // It does not exist, so what is sent to it becomes undeliverable.
    const gone = this.formatArn({ service: 'sqs', resource: 'AuditedGone' });
    this.gone = Queue.fromQueueArn(this, 'Gone', gone);
    application.allowSendTo(this.gone);
    this.sales = new EventBus(this, 'Sales', { eventBusName: 'AuditedSales' });
    this.receipts = new Topic(this, 'Receipts', { topicName: 'AuditedReceipts' });
    for (const target of [this.sales, this.receipts]) application.allowPublishTo(target);

    const [client, recovery, inspector, operator] = ['Client', 'Recovery', 'Inspector', 'Operator'].map(
      (name) => new Role(this, name, { assumedBy: new ServicePrincipal('lambda.amazonaws.com') }),
    );
    application.grantSend(client);
    application.grantRecover(recovery);
    application.grantInspect(inspector);
    application.grantOperate(operator);
    // What the docs tell a user to add for `import`.
    this.oldDeadLetters = new Queue(this, 'OldDeadLetters', { queueName: 'AuditedOld' });
    this.oldDeadLetters.grantConsumeMessages(operator);

    const { player, exceptionClass, supervisor } = application;
    this.application = application;
    this.roles = {
      player: player.role,
      exceptionClass: exceptionClass.role,
      supervisor: supervisor.role,
      client,
      recovery,
      inspector,
      operator,
    };
  }
}
