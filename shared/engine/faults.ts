import type { Reason } from '../core/model/reason.ts';

/** One of our own AWS calls keeps failing. That is no message's fault, so no attempt is counted. */
export class InfrastructureError extends Error {
  override name = 'InfrastructureError';

  constructor(what: string, reason?: Reason) {
    super(reason ? `${what}: ${reason.name}: ${reason.message}` : what, { cause: reason });
  }
}

/** DynamoDB keeps cancelling a commit, because others are writing to one of its items or it is throttled. */
export class ContentionError extends InfrastructureError {}

const INTERNAL_ERRORS = new Set(['TypeError', 'RangeError', 'SyntaxError', 'ReferenceError', 'UnknownFormatError']);

/** Whether our own code has failed over some message or item, as opposed to a call to AWS. Trying again will not help. */
export const isInternalError = (error: unknown): boolean => error instanceof Error && INTERNAL_ERRORS.has(error.name);
