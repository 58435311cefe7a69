import type { Fields } from '../core/model/json.ts';
import { type Reason, reasonFor } from '../core/model/reason.ts';

/** Error codes with which Lambda says to invoke again later. `ResourceConflict` means it is still being created. */
export const BUSY = /TooManyRequests|Throttled|NotReady|Pending|ResourceConflict/;

/** Reads the payload that Lambda answers with when a function has thrown, crashed or timed out. */
export function crashReason({ errorType, errorMessage, trace }: Fields, functionError: string): Reason {
  const message = String(errorMessage ?? 'The function failed without saying why.');
  return reasonFor(
    Object.assign(new Error(message), {
      name: errorType ?? functionError,
      stack: Array.isArray(trace) ? trace.join('\n') : undefined,
    }),
  );
}
