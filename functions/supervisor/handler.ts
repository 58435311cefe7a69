import { supervise } from '../../shared/supervisor/supervisor.ts';
import { invoke, type LambdaContext, lazyRuntime } from '../lambda.ts';

const runtime = lazyRuntime();

/**
 * Runs on a schedule, and when the queue is disabled or enabled. It ignores the event, since the table says what to do.
 */
export function handler(_event: unknown, context: LambdaContext): Promise<void> {
  const { ports } = runtime();
  return invoke(ports, context, ({ deadline }) => supervise(ports, deadline));
}
