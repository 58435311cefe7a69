import type { ExceptionClassOptions } from '../../shared/player/api/exception-class.ts';
import { exceptionClassesFrom, playExceptionClass } from '../../shared/player/exception-class.ts';
import type { CompensationRequest, CompensationResult } from '../../shared/ports.ts';
import { invoke, type LambdaContext, lazyRuntime } from '../lambda.ts';

export interface ExceptionClassHandler {
  (request: CompensationRequest, context: LambdaContext): Promise<CompensationResult>;
  /** What it was made from, so that the test kit can run the same code. */
  readonly options: ExceptionClassOptions;
}

/** Makes the handler of a `QueuedApplication`'s exception-class Lambda. Export it as `handler`. */
export function createExceptionClass(options: ExceptionClassOptions): ExceptionClassHandler {
  const classes = exceptionClassesFrom(options);
  const runtime = lazyRuntime();
  const handler = (request: CompensationRequest, context: LambdaContext) => {
    const { ports } = runtime();
    return invoke(ports, context, (invocation) => playExceptionClass(ports, classes, request, invocation));
  };
  return Object.assign(handler, { options });
}
