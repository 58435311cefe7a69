import type { Clock } from '../ports.ts';
import { isInternalError } from './faults.ts';

export interface Request<Input, Output> {
  readonly input: Input;
  resolve(output: Output): void;
  reject(error: unknown): void;
}

/**
 * Lets each message's code ask for one thing at a time, while AWS is asked for many at once.
 * Requests gather until `when` calls back, and then `serve` answers each of them.
 */
export function gather<Input, Output>(
  when: (flush: () => void) => void,
  serve: (requests: Request<Input, Output>[]) => Promise<void>,
): (input: Input) => Promise<Output> {
  let gathered: Request<Input, Output>[] = [];
  const unanswered = new Set<Request<Input, Output>>();

  async function serveAll(requests: Request<Input, Output>[]): Promise<void> {
    try {
      await serve(requests);
    } catch (error) {
      const left = requests.filter((request) => unanswered.has(request));
      // A single request may have caused the error, so each is served alone to let the others through.
      if (requests.length > 1 && isInternalError(error)) for (const request of left) await serveAll([request]);
      else for (const request of left) request.reject(error);
    }
  }

  const flush = () => {
    const requests = gathered;
    gathered = [];
    void serveAll(requests);
  };
  return (input) =>
    new Promise((resolve, reject) => {
      const request: Request<Input, Output> = {
        input,
        resolve: (output) => unanswered.delete(request) && resolve(output),
        reject: (error) => unanswered.delete(request) && reject(error),
      };
      unanswered.add(request);
      if (gathered.push(request) === 1) when(flush);
    });
}

/** A `when` that calls back once the work at hand has come to a pause. */
export const soon =
  (clock: Clock) =>
  (flush: () => void): void =>
    void clock.after(0, flush);
