import { Duration, RemovalPolicy } from 'aws-cdk-lib';
import {
  DeduplicationScope,
  FifoThroughputLimit,
  type IQueue,
  Queue,
  QueueEncryption,
  type QueueProps,
} from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { SQS } from '../shared/core/model/limits.ts';
import { queueName, type RetryQueue, type RungOrDead, SECOND } from '../shared/core/model/settings.ts';
import { acknowledge } from './nag.ts';
import { MAX_VISIBILITY_MS } from './polling.ts';
import type { OwnSettings } from './settings.ts';
import type { StorageSettings } from './storage.ts';

export interface Queues {
  readonly input: IQueue;
  readonly retry: ReadonlyMap<RetryQueue, IQueue>;
  readonly dead: IQueue;
}

interface QueuesProps extends StorageSettings {
  readonly settings: OwnSettings;
  readonly visibilityMs: number;
  readonly inputQueue: IQueue | undefined;
  readonly contentBasedDeduplication: boolean;
}

export const allQueues = ({ input, retry, dead }: Queues): IQueue[] => [input, ...retry.values(), dead];

export const inputQueueName = (application: string, fifo: boolean): string =>
  queueName(application, 'input') + (fifo ? '.fifo' : '');

export function createQueues(scope: Construct, props: QueuesProps): Queues {
  const { settings, visibilityMs, encryptionKey, removalPolicy } = props;

  const create = (id: string, rungOrDead: RungOrDead, own: QueueProps = {}) => {
    const queue = new Queue(scope, id, {
      queueName: queueName(settings.application, rungOrDead),
      retentionPeriod: Duration.millis(SQS.maxRetentionMs),
      encryption: encryptionKey ? QueueEncryption.KMS : QueueEncryption.SQS_MANAGED,
      encryptionMasterKey: encryptionKey,
      enforceSSL: true,
      removalPolicy,
      ...own,
    });
    acknowledge(queue, 'SQS3', rungOrDead === 'dead' ? 'It is the dead-letter queue.' : NO_REDRIVE);
    return queue;
  };

  const input =
    props.inputQueue ??
    create('InputQueue', 'input', {
      queueName: inputQueueName(settings.application, settings.fifo),
      visibilityTimeout: Duration.millis(visibilityMs),
      ...(settings.fifo && FIFO),
      ...(props.contentBasedDeduplication && { contentBasedDeduplication: true }),
    });

  const retry = settings.ladder.retryQueues.map(({ queue, delayMs }) => {
    const queueDelayMs = Math.min(Math.ceil(delayMs / SECOND) * SECOND, SQS.maxDelayMs);
    const retryQueue = create(`RetryQueue${queue}`, queue, {
      deliveryDelay: Duration.millis(queueDelayMs),
      visibilityTimeout: Duration.millis(Math.min(visibilityMs + queueDelayMs, MAX_VISIBILITY_MS)),
      // A retry queue holds only tickets, which the supervisor can issue again. If it were retained, its name would
      // stop it from being added back.
      removalPolicy: RemovalPolicy.DESTROY,
    });
    return [queue, retryQueue] as const;
  });

  return { input, retry: new Map(retry), dead: create('DeadQueue', 'dead') };
}

/** High-throughput mode. Deduplication by content is off by default, as it would drop a second, identical request. */
const FIFO: QueueProps = {
  fifo: true,
  deduplicationScope: DeduplicationScope.MESSAGE_GROUP,
  fifoThroughputLimit: FifoThroughputLimit.PER_MESSAGE_GROUP_ID,
};

const NO_REDRIVE =
  'The player moves failed messages to the dead queue. A redrive policy would also move healthy ones under throttling.';
