import type { Duration, RemovalPolicy } from 'aws-cdk-lib';
import type { IAlarmAction } from 'aws-cdk-lib/aws-cloudwatch';
import type { WarmThroughput } from 'aws-cdk-lib/aws-dynamodb';
import type { IEventBus } from 'aws-cdk-lib/aws-events';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { NodejsFunctionProps } from 'aws-cdk-lib/aws-lambda-nodejs';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Settings } from '../shared/core/model/settings.ts';

/** The usual `NodejsFunction` props, less those that the construct decides. Give an `entry`, or `code`. */
export type HandlerProps = Omit<
  NodejsFunctionProps,
  'recursiveLoop' | 'logRetention' | 'logRetentionRole' | 'logRetentionRetryOptions' | 'logRemovalPolicy'
>;

export interface RetryProps {
  /**
   * The retry queues to have, by the number in their names. With none, a message ends after its input attempts.
   * @default [0, 1, 2, 3, 4]
   */
  readonly queues?: readonly number[];
  /**
   * The wait before each attempt, by position in `queues`. It may be days.
   * @default - 1, 2, 4, 8 and 16 minutes
   */
  readonly delays?: readonly Duration[];
  /**
   * Attempts on each retry queue.
   * @default 3
   */
  readonly attemptsPerQueue?: number;
  /**
   * Attempts on the input queue, which follow each other at once.
   * @default 3
   */
  readonly inputAttempts?: number;
  /**
   * Lengthens each wait by a random share of itself, up to this much. 0.2 turns 60 s into 60 to 72 s.
   * @default 0
   */
  readonly jitter?: number;
}

export interface CircuitBreakerProps {
  /**
   * How many new messages in a row must fail their first attempt for their circuit to open. At least 2.
   * @default 20
   */
  readonly failures?: number;
  /**
   * How often an open circuit tries one message. It closes when one succeeds.
   * @default Duration.seconds(30)
   */
  readonly probeInterval?: Duration;
  /**
   * After this long a circuit closes anyway, and its messages go on up the ladder.
   * @default Duration.days(1)
   */
  readonly maxOpen?: Duration;
}

export interface SupervisorProps {
  /**
   * How often it looks for overdue work and reports the gauges. Whole minutes, up to an hour.
   * @default Duration.minutes(1)
   */
  readonly interval?: Duration;
  /**
   * How long work may be overdue before the supervisor finishes it.
   * @default Duration.minutes(1)
   */
  readonly grace?: Duration;
}

export interface AlarmProps {
  /**
   * What each alarm does when it fires.
   * @default - nothing
   */
  readonly actions?: readonly IAlarmAction[];
  /**
   * How long a message may wait on the input queue, or beyond the length of the whole ladder. At most 7 days.
   * @default Duration.hours(1)
   */
  readonly maxWait?: Duration;
}

export interface QueuedApplicationProps {
  /**
   * Names the queues, and the application in events, metrics and commands. It must be unique in its account and
   * region. Changing it replaces every queue.
   */
  readonly applicationName: string;
  /** The Lambda function that consumes the queue: a module that exports `createPlayer(…)` as its handler. */
  readonly player: HandlerProps;
  /**
   * A second Lambda function, which gets a message after its last failure, before it would be dead-lettered.
   * @default - none, so such a message goes to the dead queue
   */
  readonly exceptionClass?: HandlerProps;
  /**
   * Makes the input queue FIFO. Each message group is then a conversation, which stays in order through retries.
   * Changing it replaces the input queue.
   * @default false
   */
  readonly fifo?: boolean;
  /**
   * Lets the FIFO input queue take messages that have no deduplication id, as an EventBridge rule sends them. SQS then
   * drops such a message if its group had the same body in the last 5 minutes.
   * @default false
   */
  readonly contentBasedDeduplication?: boolean;
  /**
   * What a message that keeps failing does: go through the ladder, or turn the queue off at its fifth rollback.
   * @default 'retry'
   */
  readonly poisonMessages?: Settings['poisonMessages'];
  /**
   * The retry ladder: the queues, delays and attempts that a failing message goes through.
   * @default - 18 attempts over 93 minutes
   */
  readonly retry?: RetryProps;
  /**
   * Pauses a component's messages while nearly all of them fail, so that an outage uses up no attempts. Each component
   * has a circuit of its own, and so does `onMessage`.
   * @default false
   */
  readonly circuitBreaker?: boolean | CircuitBreakerProps;

  /**
   * How long one message's handler may run.
   * @default - half of the player's timeout
   */
  readonly handlerTimeout?: Duration;
  /**
   * How long the input queue hides a message whose player has died. A retry queue adds its own delay to this.
   * @default - twice the player's timeout, plus the batching window
   */
  readonly visibilityTimeout?: Duration;
  /**
   * The most messages in one invocation. Above 10 it needs `maxBatchingWindow` and a standard queue.
   * @default 10
   */
  readonly batchSize?: number;
  /**
   * How long Lambda may wait to fill a batch from the input queue. A FIFO queue cannot have one.
   * @default - no wait
   */
  readonly maxBatchingWindow?: Duration;
  /**
   * How many handlers one invocation runs at a time.
   * @default 100
   */
  readonly handlersPerInvocation?: number;
  /**
   * The most invocations of the player at a time, over all of its queues together. Each retry queue gets a
   * twentieth of it but at least 2, and the input queue gets the rest.
   * @default - as many as Lambda allows
   */
  readonly maxConcurrency?: number;

  /**
   * How long discarded messages and ended conversations are remembered. Receipts are kept for this long too, and
   * never for less than SQS could redeliver.
   * @default Duration.days(14)
   */
  readonly retention?: Duration;
  /**
   * How many messages may follow from one another through `tx.send`. It stands in for Lambda's loop detection.
   * @default 100
   */
  readonly maxChainLength?: number;
  /**
   * Partitions in each of the table's indexes. Each takes about 1,000 writes a second. It may be raised or lowered.
   * @default 16
   */
  readonly indexShards?: number;
  /**
   * What the table and each of its indexes can take at once. Only failures write to the indexes, so healthy traffic
   * does not warm them. AWS charges once for each increase, and it cannot be lowered.
   * @default - 12,000 read units and 4,000 write units a second, growing with use
   */
  readonly warmThroughput?: WarmThroughput;
  /**
   * The scheduled function that finishes work which no SQS redelivery will, such as a retry whose ticket was lost.
   * @default - runs every minute
   */
  readonly supervisor?: SupervisorProps;

  /**
   * A queue that you already have. It must have no redrive policy and no other consumer.
   * @default - a new queue
   */
  readonly inputQueue?: IQueue;
  /**
   * Where events are published.
   * @default - a new bus
   */
  readonly eventBus?: IEventBus;
  /**
   * Encrypts all that can hold a message's body: the new queues, the table and the bucket.
   * @default - keys that AWS owns
   */
  readonly encryptionKey?: IKey;
  /**
   * What becomes of the input queue, dead queue, table, bucket and logs when they leave the stack.
   * @default RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE
   */
  readonly removalPolicy?: RemovalPolicy;
  /**
   * How long the functions' logs are kept.
   * @default RetentionDays.ONE_MONTH
   */
  readonly logRetention?: RetentionDays;
  /**
   * The alarms, or `false` for none.
   * @default - alarms with no actions
   */
  readonly alarms?: AlarmProps | false;
  /**
   * Whether to make a CloudWatch dashboard.
   * @default true
   */
  readonly dashboard?: boolean;
}

/** Those props of an imported application that its name does not tell. Give the ones that it was deployed with. */
export type QueuedApplicationAttributes = Pick<
  QueuedApplicationProps,
  'fifo' | 'inputQueue' | 'eventBus' | 'encryptionKey'
>;
