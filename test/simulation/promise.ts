import assert from 'node:assert/strict';

export const promise = (number, holds, what) => holds || assert.fail(`Promise ${number} is broken: ${what}`);
