import { expect, test } from 'vitest';
import { application, environmentOf, templateOf } from './synth.ts';

const applicationName = 'a'.repeat(33);
const padded = (value) => application({ applicationName }).addEnvironment('PADDING', value);

/** The supervisor is left out: it has only our own variable. */
function deployedBytes(padding) {
  const url = `https://sqs.ap-southeast-2.amazonaws.com/123456789012/${applicationName}`;
  const json = JSON.stringify(environmentOf(padded(padding).player))
    .replace(/<\w+InputQueue>/, url)
    .replace(/<\w+DeadQueue>/, `${url}_DeadQueue`)
    .replace(/<\w+RetryQueue\d>/g, `${url}_0`)
    .replace(/<\w+Bucket>/, 'b'.repeat(63))
    .replace(/<\w+Bus>/, `sqs-antidote-${applicationName}`)
    .replace(/<(\w+Table)>/, 'Test-$1ABCDEF12-1234567890123');
  expect(json).not.toContain('<');
  return json.length;
}

test('an environment is refused one byte past the limit, measured as JSON, and accepted a little below it', () => {
  const room = 4096 - deployedBytes('');
  expect(() => templateOf(padded('x'.repeat(room + 1)))).toThrow('Lambda allows 4096');
  expect(deployedBytes('x'.repeat(room - 100))).toBe(3996);
});

test('escapes count', () => {
  expect(() => templateOf(padded('x'.repeat(1500)))).not.toThrow();
  expect(() => templateOf(padded('"'.repeat(1500)))).toThrow('Lambda allows 4096');
});
