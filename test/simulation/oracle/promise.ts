import assert from 'node:assert/strict';

/** `number` is the promise's number in docs/guarantees.md. */
export const checkPromise = (number, holds, what) => holds || assert.fail(`Promise ${number} is broken: ${what}`);
