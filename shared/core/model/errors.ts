// A bundle can hold two copies of this package, so errors are known by a mark and not by their class.
const MEANING = Symbol.for('sqs-antidote.meaning');

type Meaning = 'rejection' | 'unplayable' | 'retry-after';

/** A chain of causes can be circular, so it is followed only this far. */
const MAX_CAUSES = 16;

/** What was thrown, then its cause, and so on. Any of them may be a getter that throws. */
export function causesOf(
  thrown: unknown,
): { meaning: Meaning | undefined; retryAfter: unknown; countsAsAttempt: unknown }[] {
  const found = [];
  try {
    for (let error = Object(thrown); error && found.length < MAX_CAUSES; error = error.cause) {
      found.push({ meaning: error[MEANING], retryAfter: error.retryAfter, countsAsAttempt: error.countsAsAttempt });
    }
  } catch {
    // A getter threw. The causes before it are still used.
  }
  return found;
}

/** What a handler's error means for its message. The outermost of our own errors among its causes decides. */
export function meaningOf(thrown: unknown): 'rejection' | 'unplayable' | 'error' {
  const meaning = causesOf(thrown).find(({ meaning }) => meaning)?.meaning;
  return meaning === 'rejection' || meaning === 'unplayable' ? meaning : 'error';
}

/**
 * Throw it from a handler when trying again cannot help. The message skips its remaining retries, and goes to the
 * exception class if there is one, or else to the dead queue.
 */
export class NonRetryableError extends Error {
  override name = 'NonRetryableError';
  readonly [MEANING] = 'rejection';
}

/** Seconds, a date, or the text of HTTP's `Retry-After` header. With none, the usual retry delay applies. */
export type RetryAfter = number | Date | string | null | undefined;

/** Throw it from a handler to wait longer than usual before the next attempt, for up to 14 days. */
export class RetryAfterError extends Error {
  override name = 'RetryAfterError';
  readonly [MEANING] = 'retry-after';
  readonly retryAfter: RetryAfter;
  /** With `false`, the message waits without climbing the ladder, for 14 days at most. */
  readonly countsAsAttempt: boolean;

  constructor(
    message: string,
    options: ErrorOptions & { retryAfter: RetryAfter; countsAsAttempt?: boolean | undefined },
  ) {
    super(message, options);
    this.retryAfter = options.retryAfter;
    this.countsAsAttempt = options.countsAsAttempt ?? true;
  }
}

/** Throw it when a message is malformed. It goes straight to the dead queue, with no retry and no exception class. */
export class UnplayableError extends Error {
  override name = 'UnplayableError';
  readonly [MEANING] = 'unplayable';
}

/** The message names a component, method or property that this deployment does not have yet. */
export class UnknownCallError extends Error {
  override name = 'UnknownCallError';
}

/** A message, write, handle or state breaks a limit or a format. Nothing was sent or staged. */
export class InvalidInputError extends Error {
  override name = 'InvalidInputError';
}

/** Settings that cannot work. The text names the fix. */
export class SettingsError extends Error {
  override name = 'SettingsError';
}

/** An operator's command does not apply to the message or conversation as it is now. */
export class OrderRefusedError extends Error {
  override name = 'OrderRefusedError';
}

/** The table holds an item that a later version of this package wrote. */
export class UnknownFormatError extends Error {
  override name = 'UnknownFormatError';
}
