import { supervise } from '../../shared/supervisor/supervisor.ts';
import { invoke, type LambdaContext, lazyRuntime } from '../lambda.ts';

const runtime = lazyRuntime();

/** Whether the schedule or a turn of the queue's switch woke it, the table says what there is to do. */
export function handler(_event: unknown, context: LambdaContext): Promise<void> {
  const { ports } = runtime();
  return invoke(ports, context, ({ deadline }) => supervise(ports, deadline));
}
