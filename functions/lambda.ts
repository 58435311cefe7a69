import { type Deployment, deploymentFromEnvironment } from '../shared/aws/deployment.ts';
import { awsPorts } from '../shared/aws/ports.ts';
import { reasonFor } from '../shared/core/model/reason.ts';
import type { Invocation, InvocationContext, Ports } from '../shared/ports.ts';

/** The part of Lambda's context that we use. */
export interface LambdaContext {
  getRemainingTimeInMillis(): number;
}

interface Runtime {
  readonly deployment: Deployment;
  readonly ports: Ports;
}

/** Connects on first use, so that a test or a producer can import a handler's file with no deployment around. */
export function lazyRuntime(): () => Runtime {
  let runtime: Runtime | undefined;
  return () => {
    if (!runtime) {
      const deployment = deploymentFromEnvironment();
      runtime = { deployment, ports: awsPorts(deployment) };
    }
    return runtime;
  };
}

const FATAL_EVENTS = ['unhandledRejection', 'uncaughtException'] as const;

/**
 * Runs one invocation, and ends the process at once if user code leaves an error unhandled. The runtime cannot be
 * left to do that: it stays alive if anybody listens, as an error tracker does.
 */
export async function invoke<T>(
  { monitor }: Ports,
  context: LambdaContext,
  work: (invocation: Invocation) => Promise<T>,
): Promise<T> {
  const exit = (thrown: unknown) => {
    monitor.log('error', 'The process ends, because an error was left unhandled', { error: reasonFor(thrown) });
    process.exit(1);
  };
  const emitter: NodeJS.EventEmitter = process;
  for (const event of FATAL_EVENTS) emitter.prependListener(event, exit);
  try {
    return await work({
      deadline: Date.now() + context.getRemainingTimeInMillis(),
      context: context as InvocationContext,
    });
  } finally {
    for (const event of FATAL_EVENTS) emitter.off(event, exit);
  }
}
