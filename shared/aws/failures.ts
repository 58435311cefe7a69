import { reasonFor } from '../core/model/reason.ts';
import type { SendResult } from '../ports.ts';

/** The code of an SDK error, such as `ThrottlingException`. */
export const codeOf = (error: unknown): string => (error instanceof Error ? error.name : '');

const THROTTLED = /Throttl/i;

// These are listed by name, because AWS also calls an expired token or a skewed clock the sender's fault, and those
// clear up by themselves.
const PERMANENT = [
  /QueueDoesNotExist|NonExistentQueue|ResourceNotFound|InvalidAddress/,
  /AccessDenied|NotAuthorized/,
  /Invalid(Parameter|Argument|Attribute|MessageContents)|MissingParameter|Validation|Malformed|UnsupportedOperation/,
  /BatchRequestTooLong|TooManyEntries/,
  /^Kms/i,
];

/** Sorts an error from SQS or EventBridge into `failed`, which is worth a retry, and `refused`, which is not. */
export function unsent(error: unknown, senderFault = false): SendResult {
  const reason = reasonFor(error);
  const permanent = senderFault || PERMANENT.some((code) => code.test(reason.name));
  return { status: permanent && !THROTTLED.test(reason.name) ? 'refused' : 'failed', reason };
}

/** For an entry that a response lists neither as sent nor as failed. */
export const UNANSWERED = { name: 'NoResult', message: 'The response has no result for this entry.' };
