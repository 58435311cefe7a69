import { RemovalPolicy } from 'aws-cdk-lib';
import type { Dashboard, Metric, MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { EventBus, type IEventBus, type OnEventOptions, type Rule } from 'aws-cdk-lib/aws-events';
import type { Grant, IGrantable, IPrincipal } from 'aws-cdk-lib/aws-iam';
import { RecursiveLoop } from 'aws-cdk-lib/aws-lambda';
import type { NodejsFunction } from 'aws-cdk-lib/aws-lambda-nodejs';
import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { SettingsError } from '../shared/core/model/errors.ts';
import type { DetailType } from '../shared/core/model/events.ts';
import type { RetryQueue } from '../shared/core/model/settings.ts';
import type { MetricName } from '../shared/ports.ts';
import { type Alarms, createAlarms, maxWaitMsOf } from './alarms.ts';
import { checkConnection, inputQueueOf } from './connections.ts';
import { createDashboard } from './dashboard.ts';
import { publishDeployment } from './deployment.ts';
import { type EventOrigin, subscribe } from './events.ts';
import { checkExistingQueue } from './existing-queue.ts';
import { checkHandlers, createFunction } from './functions.ts';
import { createMappings } from './mappings.ts';
import { applicationMetric } from './metrics.ts';
import { Permissions } from './permissions.ts';
import { pollingOf } from './polling.ts';
import { JointPrincipal } from './principals.ts';
import type { QueuedApplicationProps } from './props.ts';
import { createQueues } from './queues.ts';
import { settingsOf } from './settings.ts';
import { createBucket, createTable } from './storage.ts';
import { createSupervisor, supervisorIntervalMs } from './supervisor.ts';
import { timeoutsOf } from './timeouts.ts';

/**
 * An input queue, its ladder of retry queues and its dead queue, with the functions and the table behind them.
 * What is granted to it is granted to both the player and the exception class.
 */
export class QueuedApplication extends Construct implements IGrantable {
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

  readonly #origin: EventOrigin;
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
    const { inputQueue, encryptionKey, logRetention = RetentionDays.ONE_MONTH } = props;
    // Plain RETAIN would keep the queues of a first deploy that failed, and their names would block the second.
    const { removalPolicy = RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE } = props;
    if (inputQueue) checkExistingQueue(this, inputQueue, { ...polling, fifo, maxWaitMs: alarms?.maxWaitMs });

    const safekeeping = { encryptionKey, removalPolicy };
    const queues = createQueues(this, { ...safekeeping, settings, visibilityMs: polling.visibilityMs, inputQueue });
    const table = createTable(this, safekeeping);
    const bucket = createBucket(this, safekeeping);
    const eventBus = props.eventBus ?? new EventBus(this, 'Bus', { eventBusName: `sqs-antidote-${application}` });
    const origin = { application, eventBus };

    const logs = { logRetention, removalPolicy };
    // A message's tickets pass through the player more often than Lambda's loop detection would allow.
    const playerProps = { ...props.player, recursiveLoop: RecursiveLoop.ALLOW };
    const player = createFunction(this, 'Player', playerProps, { ...logs, timeoutMs: timeouts.playerMs });
    const exceptionClass =
      props.exceptionClass &&
      timeouts.exceptionClass &&
      createFunction(this, 'ExceptionClass', props.exceptionClass, { ...logs, ...timeouts.exceptionClass });
    const supervisor = createSupervisor(this, { ...logs, origin, intervalMs, player: props.player });
    const mappings = createMappings(this, player, queues, polling);

    const { logGroup } = player;
    const permissions = new Permissions({ ...origin, queues, table, bucket, encryptionKey, mappings, logGroup });
    permissions.player(player, exceptionClass);
    permissions.supervisor(supervisor, player);
    if (exceptionClass) permissions.exceptionClass(exceptionClass);

    publishDeployment(this, {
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
    this.#origin = origin;
    this.#permissions = permissions;
  }

  /** Sets a variable for both the player and the exception class. */
  addEnvironment(name: string, value: string): this {
    this.player.addEnvironment(name, value);
    this.exceptionClass?.addEnvironment(name, value);
    return this;
  }

  /** Lets the two applications send and reply to each other by name. They may be in different stacks. */
  connect(other: QueuedApplication): void {
    checkConnection(this, other);
    this.#reach(other);
    other.#reach(this);
  }

  /** Lets a handler's `tx.send` reach this queue by its URL. The queue's own grant would leave out the supervisor. */
  allowSendTo(queue: IQueue): void {
    this.#permissions.addDestination(queue);
  }

  /** Lets a producer find the application by name and send to its input queue. */
  grantSend(grantee: IGrantable): Grant {
    return this.#permissions.sender(grantee);
  }

  /** Lets recovery code read a message or a conversation that an event named, end it, and turn the queue on or off. */
  grantRecover(grantee: IGrantable): Grant {
    return this.#permissions.recovery(grantee);
  }

  /** Allows every verb of the command line and of `sqs-antidote/operator`. */
  grantOperate(grantee: IGrantable): Grant {
    if ([this, this.player, this.exceptionClass].some((own) => own?.grantPrincipal === grantee.grantPrincipal)) {
      throw new SettingsError(
        `grantOperate names the mappings of ${this.applicationName}, which wait for its functions' policies. ` +
          'Use grantRecover for its own handlers, or operate it from another function.',
      );
    }
    return this.#permissions.operator(grantee);
  }

  /** A rule for all of this application's events. */
  onEvent(id: string, options?: OnEventOptions): Rule {
    return subscribe(this, id, this.#origin, [], options);
  }

  /** A rule for `Transaction Aborted`: an attempt failed and was counted. */
  onAbort(id: string, options?: OnEventOptions): Rule {
    return this.#on('Transaction Aborted', id, options);
  }

  /** A rule for `Message Moved`. */
  onMove(id: string, options?: OnEventOptions): Rule {
    return this.#on('Message Moved', id, options);
  }

  /** A rule for `Message Dead Lettered`. */
  onDeadLetter(id: string, options?: OnEventOptions): Rule {
    return this.#on('Message Dead Lettered', id, options);
  }

  /** A rule for `Message Compensated`: the exception class committed. */
  onCompensation(id: string, options?: OnEventOptions): Rule {
    return this.#on('Message Compensated', id, options);
  }

  /** A rule for `Message Discarded`. */
  onDiscard(id: string, options?: OnEventOptions): Rule {
    return this.#on('Message Discarded', id, options);
  }

  /** A rule for `Conversation Ended`. */
  onConversationEnded(id: string, options?: OnEventOptions): Rule {
    return this.#on('Conversation Ended', id, options);
  }

  /** A rule for `Queue Disabled`. */
  onQueueDisabled(id: string, options?: OnEventOptions): Rule {
    return this.#on('Queue Disabled', id, options);
  }

  /** A rule for `Queue Enabled`. */
  onQueueEnabled(id: string, options?: OnEventOptions): Rule {
    return this.#on('Queue Enabled', id, options);
  }

  /** One of this application's metrics: a sum over 5 minutes, or a gauge's maximum. */
  metric(name: MetricName, options?: MetricOptions): Metric {
    return applicationMetric(this.applicationName, name, options);
  }

  /** Messages that committed. */
  metricCommitted(options?: MetricOptions): Metric {
    return this.metric('Committed', options);
  }

  /** Attempts that failed and were counted. */
  metricAborted(options?: MetricOptions): Metric {
    return this.metric('Aborted', options);
  }

  /** Messages that their exception class dealt with. */
  metricCompensated(options?: MetricOptions): Metric {
    return this.metric('Compensated', options);
  }

  /** Messages that died. */
  metricDeadLettered(options?: MetricOptions): Metric {
    return this.metric('DeadLettered', options);
  }

  /** Messages that were discarded. */
  metricDiscarded(options?: MetricOptions): Metric {
    return this.metric('Discarded', options);
  }

  /** Messages that are dead now. */
  metricDeadRecords(options?: MetricOptions): Metric {
    return this.metric('DeadRecords', options);
  }

  /** Conversations that are held now. */
  metricHeldConversations(options?: MetricOptions): Metric {
    return this.metric('HeldConversations', options);
  }

  /** The age of the oldest message on the ladder. */
  metricOldestWaitSeconds(options?: MetricOptions): Metric {
    return this.metric('OldestWaitSeconds', options);
  }

  /** 1 while the queue is off, and otherwise 0. */
  metricQueueDisabled(options?: MetricOptions): Metric {
    return this.metric('QueueDisabled', options);
  }

  /** Items whose messages or events the supervisor could not send. */
  metricStuckOutboxes(options?: MetricOptions): Metric {
    return this.metric('StuckOutboxes', options);
  }

  #on(type: DetailType, id: string, options: OnEventOptions | undefined): Rule {
    return subscribe(this, id, this.#origin, [type], options);
  }

  #reach(other: QueuedApplication): void {
    if (this.#connections.has(other.applicationName)) return;
    const queue = inputQueueOf(other, this);
    this.#connections.set(other.applicationName, queue.queueUrl);
    this.allowSendTo(queue);
  }
}
