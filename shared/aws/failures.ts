import { reasonFor } from '../core/model/reason.ts';
import type { SendResult } from '../ports.ts';

/** The code of an SDK error, such as `ThrottlingException`. */
export const codeOf = (error: unknown): string => (error instanceof Error ? error.name : '');

const THROTTLED = /Throttl/i;

// These are listed by name, because AWS also calls an expired token or a skewed clock the sender's fault, and those
// clear up by themselves.
const PERMANENT = [
  /QueueDoesNotExist|NonExistentQueue|NotFound|InvalidAddress/,
  /AccessDenied|NotAuthorized|AuthorizationError/,
  /Invalid(Parameter|Argument|Attribute|MessageContents)|MissingParameter|Validation|Malformed|UnsupportedOperation/,
  /BatchRequestTooLong|TooManyEntries|InvalidAccountId|RedactionFailure/,
  // The SDK throws this for a lone surrogate in a call to SNS, whose requests are URL-encoded.
  /^URIError$/,
  /^Kms/i,
];

/** Sorts an error from SQS, SNS or EventBridge into `failed`, which is worth a retry, and `refused`, which is not. */
export function unsent(error: unknown, senderFault = false): SendResult {
  const reason = reasonFor(error);
  const permanent = senderFault || PERMANENT.some((code) => code.test(reason.name));
  return { status: permanent && !THROTTLED.test(reason.name) ? 'refused' : 'failed', reason };
}

/** For an entry that a response lists neither as sent nor as failed. */
export const UNANSWERED = { name: 'NoResult', message: 'The response has no result for this entry.' };

interface BatchResponse {
  readonly Successful?: readonly { Id?: string | undefined }[] | undefined;
  readonly Failed?:
    | readonly {
        Id: string | undefined;
        Code: string | undefined;
        Message?: string | undefined;
        SenderFault: boolean | undefined;
      }[]
    | undefined;
}

export const isEntry = (index: number) => (entry: { Id?: string | undefined }) => entry.Id === String(index);

/** One result for each entry of a batch call to SQS or SNS, whose entries have their positions as ids. */
export const resultsOfBatch = (entries: readonly unknown[], { Successful = [], Failed = [] }: BatchResponse) =>
  entries.map((_, index): SendResult => {
    if (Successful.some(isEntry(index))) return { status: 'sent' };
    const entry = Failed.find(isEntry(index));
    return unsent(entry ? { name: entry.Code, message: entry.Message ?? '' } : UNANSWERED, entry?.SenderFault);
  });
