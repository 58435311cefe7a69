import { deliveriesOf, type SqsEvent } from '../../shared/aws/sqs-event.ts';
import type { PlayerOptions } from '../../shared/player/api/options.ts';
import { handlersFrom } from '../../shared/player/handlers.ts';
import { playBatch } from '../../shared/player/player.ts';
import { invoke, type LambdaContext, lazyRuntime } from '../lambda.ts';

export interface Player {
  (event: SqsEvent, context: LambdaContext): Promise<{ batchItemFailures: { itemIdentifier: string }[] }>;
  /** The options that it was created with, so that the test kit can run the same code. */
  readonly options: PlayerOptions;
}

/**
 * Makes the handler of a `QueuedApplication`'s player, the Lambda that reads its queues and runs your code for each
 * message. Export it as `handler`.
 */
export function createPlayer(options: PlayerOptions): Player {
  const handlers = handlersFrom(options);
  const runtime = lazyRuntime();

  async function player(event: SqsEvent, context: LambdaContext) {
    const { deployment, ports } = runtime();
    const deliveries = deliveriesOf(event, deployment);
    const left = await invoke(ports, context, (invocation) => playBatch(ports, handlers, deliveries, invocation));
    return { batchItemFailures: left.map(({ origin }) => ({ itemIdentifier: origin.sqsMessageId })) };
  }
  return Object.assign(player, { options });
}
