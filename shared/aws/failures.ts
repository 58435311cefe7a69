import { reasonFor } from '../core/model/reason.ts';
import type { SendResult } from '../ports.ts';

/** The code of an SDK error, such as `ThrottlingException`. */
export const codeOf = (error: unknown): string => (error instanceof Error ? error.name : '');

const THROTTLED = /Throttl/i;

// Listed one by one, because an expired token or a skewed clock is "the sender's fault" too, and passes by itself.
const PERMANENT = [
  /QueueDoesNotExist|NonExistentQueue|ResourceNotFound|InvalidAddress/,
  /AccessDenied|NotAuthorized/,
  /Invalid(Parameter|Argument|Attribute|MessageContents)|MissingParameter|Validation|Malformed|UnsupportedOperation/,
  /BatchRequestTooLong|TooManyEntries/,
  /^Kms/i,
];

/** What a failed call to SQS or EventBridge, or a failed entry of one, means for what it carried. */
export function unsent(error: unknown, senderFault = false): SendResult {
  const reason = reasonFor(error);
  const permanent = senderFault || PERMANENT.some((code) => code.test(reason.name));
  return { status: permanent && !THROTTLED.test(reason.name) ? 'refused' : 'failed', reason };
}

/** For an entry that a response lists neither as sent nor as failed. */
export const UNANSWERED = { name: 'NoResult', message: 'The response has no result for this entry.' };
