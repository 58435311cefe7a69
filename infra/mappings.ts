import { Duration } from 'aws-cdk-lib';
import { EventSourceMapping, type IFunction } from 'aws-cdk-lib/aws-lambda';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import type { MappingSettings, Polling } from './polling.ts';
import type { Queues } from './queues.ts';

/** Feeds the player from the input queue and from each retry queue. */
export function createMappings(
  scope: Construct,
  player: IFunction,
  queues: Queues,
  polling: Polling,
): EventSourceMapping[] {
  const create = (id: string, queue: IQueue, { batchSize, windowMs, maxConcurrency }: MappingSettings) =>
    new EventSourceMapping(scope, id, {
      target: player,
      eventSourceArn: queue.queueArn,
      reportBatchItemFailures: true,
      batchSize,
      maxBatchingWindow: windowMs > 0 ? Duration.millis(windowMs) : undefined,
      maxConcurrency,
    });

  return [
    create('InputMapping', queues.input, polling.input),
    ...[...queues.retry].map(([number, queue]) => create(`RetryMapping${number}`, queue, polling.retry)),
  ];
}
