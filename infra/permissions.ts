import { Stack } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { IEventBus } from 'aws-cdk-lib/aws-events';
import type { Grant, IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { IEventSourceMapping, IFunction } from 'aws-cdk-lib/aws-lambda';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import type { Bucket } from 'aws-cdk-lib/aws-s3';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { OPERATOR_LOG_STREAM, PARAMETER_PATH, TABLE } from '../shared/aws/deployment.ts';
import { allow, allowDiscovery, onPayloads, onQueue, parameterArn, useKey } from './grants.ts';
import { allQueues, type Queues } from './queues.ts';

/** IAM has no action for a transaction. Each of its items needs the action of its kind. */
const TABLE_ACTIONS = ['BatchGetItem', 'PutItem', 'UpdateItem', 'DeleteItem', 'ConditionCheckItem'].map(
  (action) => `dynamodb:${action}`,
);

interface Resources {
  readonly application: string;
  readonly queues: Queues;
  readonly table: ITable;
  readonly bucket: Bucket;
  readonly eventBus: IEventBus;
  readonly encryptionKey: IKey | undefined;
  readonly mappings: readonly IEventSourceMapping[];
  /** The player's. */
  readonly logGroup: ILogGroup;
}

/** Who may make which calls. The resources' own `grant…` methods would add scans, purges and wildcards. */
export class Permissions {
  readonly #resources: Resources;
  /**
   * Any role that sends an outbox must reach every queue, bus and topic that a handler can, whichever of them is added
   * first.
   */
  readonly #outboxSenders = new Set<IGrantable>();
  readonly #destinationGrants: ((sender: IGrantable) => void)[] = [];

  constructor(resources: Resources) {
    this.#resources = resources;
    for (const queue of allQueues(resources.queues)) this.addQueue(queue);
    this.addBus(resources.eventBus);
  }

  addQueue(queue: IQueue): void {
    this.#addDestination((sender) => onQueue(queue, sender, 'send'));
  }

  /** EventBridge uses a bus's key in its own name, so a publisher needs no right to it. */
  addBus(bus: IEventBus): void {
    this.#addDestination((sender) => allow(sender, ['events:PutEvents'], [bus.eventBusArn]));
  }

  addTopic(topic: ITopic): void {
    this.#addDestination((sender) => {
      useKey(topic.masterKey, sender);
      allow(sender, ['sns:Publish'], [topic.topicArn]);
    });
  }

  player(player: IGrantable, exceptionClass: IFunction | undefined): void {
    const { input, retry } = this.#resources.queues;
    this.#readAndWriteItems(player);
    this.#readBacklogs(player);
    this.#sendEffects(player);
    // It finds a circuit's paused messages there.
    this.#queryIndex(player, TABLE.statusIndex);
    for (const queue of [input, ...retry.values()]) {
      onQueue(queue, player, 'consume');
      onQueue(queue, player, 'measure');
    }
    if (exceptionClass) allow(player, ['lambda:InvokeFunction'], [exceptionClass.functionArn]);
  }

  /** The exception class only commits. The player sends its messages and events. */
  exceptionClass(exceptionClass: IGrantable): void {
    this.#readAndWriteItems(exceptionClass);
  }

  supervisor(supervisor: IGrantable, player: IFunction): void {
    this.#readAndWriteItems(supervisor);
    this.#sendEffects(supervisor);
    this.#readStateAndSweep(supervisor);
    this.#queryIndex(supervisor, TABLE.dueIndex);
    allow(
      supervisor,
      ['dynamodb:Scan'],
      [TABLE.dueIndex, TABLE.statusIndex].map((index) => this.#indexArn(index)),
    );
    onQueue(this.#resources.queues.input, supervisor, 'measure');
    // It takes messages into the table before SQS would delete them.
    onQueue(this.#resources.queues.input, supervisor, 'consume');
    this.#readBacklogs(supervisor);
    allow(supervisor, ['lambda:InvokeFunction'], [player.functionArn]);
    allow(supervisor, ['lambda:UpdateEventSourceMapping'], this.#mappingArns());
  }

  inspector(grantee: IGrantable): Grant {
    const { table, bucket, encryptionKey } = this.#resources;
    this.#readDeployment(grantee);
    this.#listAndMeasure(grantee);
    encryptionKey?.grant(grantee, 'kms:Decrypt');
    onPayloads(bucket, grantee, ['s3:GetObject']);
    return allow(grantee, ['dynamodb:BatchGetItem'], [table.tableArn])
      .combine(this.#readBacklogs(grantee))
      .combine(this.#readState(grantee));
  }

  recovery(grantee: IGrantable): Grant {
    this.#readDeployment(grantee);
    this.#sendEffects(grantee);
    this.#logCommands(grantee);
    return this.#readAndWriteItems(grantee).combine(this.#readBacklogs(grantee));
  }

  operator(grantee: IGrantable): Grant {
    this.#listAndMeasure(grantee);
    return this.recovery(grantee).combine(this.#readStateAndSweep(grantee));
  }

  #addDestination(grant: (sender: IGrantable) => void): void {
    this.#destinationGrants.push(grant);
    for (const sender of this.#outboxSenders) grant(sender);
  }

  #listAndMeasure(grantee: IGrantable): void {
    // The command and the console start by listing the applications.
    allow(grantee, ['ssm:GetParametersByPath'], [parameterArn(this.#resources.table, PARAMETER_PATH)]);
    const { input, retry } = this.#resources.queues;
    for (const queue of [input, ...retry.values()]) onQueue(queue, grantee, 'measure');
  }

  #readDeployment(grantee: IGrantable): void {
    allowDiscovery(this.#resources.table, this.#resources.application, grantee);
  }

  #logCommands(grantee: IGrantable): void {
    const { logGroup } = this.#resources;
    const stream = Stack.of(logGroup).formatArn({
      service: 'logs',
      resource: `log-group:${logGroup.logGroupName}:log-stream:${OPERATOR_LOG_STREAM}`,
    });
    allow(grantee, ['logs:CreateLogStream', 'logs:PutLogEvents'], [stream]);
  }

  #readAndWriteItems(grantee: IGrantable): Grant {
    const { table, bucket, encryptionKey } = this.#resources;
    useKey(encryptionKey, grantee);
    onPayloads(bucket, grantee, ['s3:GetObject', 's3:PutObject', 's3:DeleteObject']);
    return allow(grantee, TABLE_ACTIONS, [table.tableArn]);
  }

  #sendEffects(grantee: IGrantable): void {
    this.#outboxSenders.add(grantee);
    for (const grant of this.#destinationGrants) grant(grantee);
    onQueue(this.#resources.queues.dead, grantee, 'measure');
  }

  /** Allows reading the whole application's state, and removing stale copies from its dead queue. */
  #readStateAndSweep(grantee: IGrantable): Grant {
    const { dead } = this.#resources.queues;
    onQueue(dead, grantee, 'consume');
    onQueue(dead, grantee, 'measure');
    return this.#readState(grantee);
  }

  #readState(grantee: IGrantable): Grant {
    allow(grantee, ['lambda:GetEventSourceMapping'], this.#mappingArns());
    return this.#queryIndex(grantee, TABLE.statusIndex);
  }

  /** The table itself is queried only for the messages that wait in a conversation. */
  #readBacklogs(grantee: IGrantable): Grant {
    return allow(grantee, ['dynamodb:Query'], [this.#resources.table.tableArn]);
  }

  #queryIndex(grantee: IGrantable, index: { readonly name: string }): Grant {
    return allow(grantee, ['dynamodb:Query'], [this.#indexArn(index)]);
  }

  #indexArn(index: { readonly name: string }): string {
    return `${this.#resources.table.tableArn}/index/${index.name}`;
  }

  #mappingArns(): string[] {
    return this.#resources.mappings.map((mapping) => mapping.eventSourceMappingArn);
  }
}
