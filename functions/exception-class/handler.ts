import type { ExceptionClassOptions } from '../../shared/player/api/exception-class.ts';
import { exceptionClassesFrom, playExceptionClass } from '../../shared/player/exception-class.ts';
import type { CompensationRequest, CompensationResult } from '../../shared/ports.ts';
import { invoke, type LambdaContext, lazyRuntime } from '../lambda.ts';

export interface ExceptionClassHandler {
  (request: CompensationRequest, context: LambdaContext): Promise<CompensationResult>;
  /** The options that it was created with, so that the test kit can run the same code. */
  readonly options: ExceptionClassOptions;
}

/**
 * Makes the handler of a `QueuedApplication`'s exception-class Lambda, which gets a last chance to deal with a message
 * after its retries have failed. Export it as `handler`.
 */
export function createExceptionClass(options: ExceptionClassOptions): ExceptionClassHandler {
  const classes = exceptionClassesFrom(options);
  const runtime = lazyRuntime();
  const handler = (request: CompensationRequest, context: LambdaContext) => {
    const { ports } = runtime();
    return invoke(ports, context, (invocation) => playExceptionClass(ports, classes, request, invocation));
  };
  return Object.assign(handler, { options });
}
