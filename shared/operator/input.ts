import { InvalidInputError } from '../core/model/errors.ts';
import { trimmed } from '../core/model/reason.ts';

export function checkCount(name: string, count: number | undefined): void {
  if (count !== undefined && !(Number.isSafeInteger(count) && count >= 1)) {
    throw new InvalidInputError(`${name} must be a whole number of at least 1.`);
  }
}

/** An operator's reason, as history and events keep it. */
export const storedReason = (reason: string): string => trimmed(reason, 1000);
