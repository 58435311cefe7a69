import { RemovalPolicy } from 'aws-cdk-lib';
import type { Dashboard } from 'aws-cdk-lib/aws-cloudwatch';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { EventBus, type IEventBus } from 'aws-cdk-lib/aws-events';
import type { Grant, IGrantable, IPrincipal } from 'aws-cdk-lib/aws-iam';
import type { NodejsFunction } from 'aws-cdk-lib/aws-lambda-nodejs';
import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { SettingsError } from '../shared/core/model/errors.ts';
import type { RetryQueue } from '../shared/core/model/settings.ts';
import { type Alarms, createAlarms, maxWaitMsOf } from './alarms.ts';
import { ApplicationBase, type IQueuedApplication } from './application-base.ts';
import { checkConnection, inputQueueOf } from './connections.ts';
import { createDashboard } from './dashboard.ts';
import { checkRuleTargets, deduplicatesByContent } from './deduplication.ts';
import { storeDeployment } from './deployment.ts';
import { busName } from './events.ts';
import { checkExistingQueue } from './existing-queue.ts';
import { checkHandlers, createHandlers } from './functions.ts';
import { ImportedApplication } from './imported-application.ts';
import { createMappings } from './mappings.ts';
import { Permissions } from './permissions.ts';
import { pollingOf } from './polling.ts';
import { JointPrincipal } from './principals.ts';
import type { QueuedApplicationAttributes, QueuedApplicationProps } from './props.ts';
import { createQueues } from './queues.ts';
import { settingsOf } from './settings.ts';
import { createBucket, createTable, warmThroughputOf } from './storage.ts';
import { createSupervisor, supervisorIntervalMs } from './supervisor.ts';
import { timeoutsOf } from './timeouts.ts';
import { checkUniqueName } from './unique-name.ts';

/**
 * An input queue, its ladder of retry queues and its dead queue, with the functions and the table behind them.
 * What is granted to it is granted to both the player and the exception class.
 */
export class QueuedApplication extends ApplicationBase implements IQueuedApplication, IGrantable {
  /** An application that another CDK app deploys, in the account and region of `scope`. */
  static fromApplicationName(
    scope: Construct,
    id: string,
    applicationName: string,
    attributes: QueuedApplicationAttributes = {},
  ): IQueuedApplication {
    return new ImportedApplication(scope, id, applicationName, attributes);
  }

  readonly applicationName: string;
  readonly inputQueue: IQueue;
  readonly retryQueues: ReadonlyMap<RetryQueue, IQueue>;
  readonly deadQueue: IQueue;
  readonly table: ITable;
  readonly bucket: IBucket;
  readonly eventBus: IEventBus;
  readonly player: NodejsFunction;
  readonly exceptionClass: NodejsFunction | undefined;
  readonly supervisor: NodejsFunction;
  readonly alarms: Alarms | undefined;
  readonly dashboard: Dashboard | undefined;
  readonly grantPrincipal: IPrincipal;

  readonly #permissions: Permissions;
  readonly #connections = new Map<string, string>();

  constructor(scope: Construct, id: string, props: QueuedApplicationProps) {
    super(scope, id);
    checkHandlers(props);
    const timeouts = timeoutsOf(props);
    const settings = settingsOf(props, timeouts);
    const polling = pollingOf(props, settings, timeouts.playerMs);
    const intervalMs = supervisorIntervalMs(props.supervisor);
    const alarms = props.alarms === false ? undefined : { ...props.alarms, maxWaitMs: maxWaitMsOf(props.alarms) };
    const { application, fifo } = settings;
    const warmThroughput = warmThroughputOf(props);
    const contentBasedDeduplication = deduplicatesByContent(props);
    const { inputQueue, encryptionKey, logRetention = RetentionDays.ONE_MONTH } = props;
    // Plain RETAIN would keep the queues of a first deploy that failed, and their names would block the second.
    const { removalPolicy = RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE } = props;
    if (inputQueue) checkExistingQueue(this, inputQueue, { ...polling, fifo, maxWaitMs: alarms?.maxWaitMs });

    const storage = { encryptionKey, removalPolicy };
    const queues = createQueues(this, {
      ...storage,
      settings,
      visibilityMs: polling.visibilityMs,
      inputQueue,
      contentBasedDeduplication,
    });
    const table = createTable(this, storage, warmThroughput);
    const bucket = createBucket(this, storage);
    const eventBus = props.eventBus ?? new EventBus(this, 'Bus', { eventBusName: busName(application) });
    const origin = { application, eventBus };

    const logs = { logRetention, removalPolicy };
    const { player, exceptionClass } = createHandlers(this, props, timeouts, logs);
    const supervisor = createSupervisor(this, { ...logs, origin, intervalMs, player: props.player });
    const mappings = createMappings(this, player, queues, polling);

    const { logGroup } = player;
    const permissions = new Permissions({ ...origin, queues, table, bucket, encryptionKey, mappings, logGroup });
    permissions.player(player, exceptionClass);
    permissions.supervisor(supervisor, player);
    if (exceptionClass) permissions.exceptionClass(exceptionClass);

    storeDeployment(this, {
      settings,
      connections: this.#connections,
      queues,
      table,
      bucket,
      // A bus that was passed in may be in another account, where only its ARN finds it.
      bus: props.eventBus ? eventBus.eventBusArn : eventBus.eventBusName,
      player,
      exceptionClass,
      supervisor,
      mappings,
    });

    this.applicationName = application;
    this.inputQueue = queues.input;
    this.retryQueues = queues.retry;
    this.deadQueue = queues.dead;
    this.table = table;
    this.bucket = bucket;
    this.eventBus = eventBus;
    this.player = player;
    this.exceptionClass = exceptionClass;
    this.supervisor = supervisor;
    this.alarms =
      alarms &&
      createAlarms(this, {
        ...alarms,
        settings,
        inputQueue: queues.input,
        player,
        supervisor,
        intervalMs,
        visibilityMs: polling.visibilityMs,
      });
    this.dashboard =
      props.dashboard === false
        ? undefined
        : createDashboard(this, { application, queues, player, alarms: this.alarms });
    this.grantPrincipal = exceptionClass
      ? new JointPrincipal(player.grantPrincipal, exceptionClass.grantPrincipal)
      : player.grantPrincipal;
    this.#permissions = permissions;
    checkUniqueName(this, (other) => other instanceof QueuedApplication && other.applicationName === application);
    checkRuleTargets(this, queues.input);
  }

  /** Sets a variable for both the player and the exception class. */
  addEnvironment(name: string, value: string): this {
    this.player.addEnvironment(name, value);
    this.exceptionClass?.addEnvironment(name, value);
    return this;
  }

  connect(other: IQueuedApplication): void {
    checkConnection(this, other);
    this.#addConnection(other);
    if (other instanceof QueuedApplication) other.#addConnection(this);
  }

  /** Lets a handler's `tx.send` reach this queue by its URL. The queue's own grant would leave out the supervisor. */
  allowSendTo(queue: IQueue): void {
    this.#permissions.addQueue(queue);
  }

  /** Lets a handler's `tx.publish` reach this bus or topic. Its own grant would leave out the supervisor. */
  allowPublishTo(target: IEventBus | ITopic): void {
    if ('topicArn' in target) this.#permissions.addTopic(target);
    else if ('eventBusArn' in target) this.#permissions.addBus(target);
    else
      throw new SettingsError('allowPublishTo takes an EventBridge bus or an SNS topic. For a queue, use allowSendTo.');
  }

  /** Lets recovery code read a message or a conversation that an event named, end it, and turn the queue on or off. */
  grantRecover(grantee: IGrantable): Grant {
    return this.#permissions.recovery(grantee);
  }

  /** Allows every query of the command line, the console and `sqs-antidote/operator`, and no command. */
  grantInspect(grantee: IGrantable): Grant {
    this.#refuseOwnHandlers('grantInspect', grantee);
    return this.#permissions.inspector(grantee);
  }

  /** Allows every verb of the command line and of `sqs-antidote/operator`. */
  grantOperate(grantee: IGrantable): Grant {
    this.#refuseOwnHandlers('grantOperate', grantee);
    return this.#permissions.operator(grantee);
  }

  #refuseOwnHandlers(grant: string, grantee: IGrantable): void {
    if ([this, this.player, this.exceptionClass].some((own) => own?.grantPrincipal === grantee.grantPrincipal)) {
      throw new SettingsError(
        `${grant} names the mappings of ${this.applicationName}, which wait for its functions' policies. ` +
          'Use grantRecover for its own handlers, or operate it from another function.',
      );
    }
  }

  #addConnection(other: IQueuedApplication): void {
    if (this.#connections.has(other.applicationName)) return;
    const queue = inputQueueOf(other, this);
    this.#connections.set(other.applicationName, queue.queueUrl);
    this.allowSendTo(queue);
  }
}
