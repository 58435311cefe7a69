import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { decodeItem, decodeSummary, encodeItem, encodeSummary } from '../../../../shared/core/table/format.ts';

const { items } = JSON.parse(readFileSync(new URL('../../../formats/format-1.json', import.meta.url), 'utf8'));

test.each([
  ['data', decodeItem, encodeItem],
  ['summary', decodeSummary, encodeSummary],
])('the %s of every format-1 item decodes and encodes to the same JSON', (attribute, decode, encode) => {
  const texts = items.flatMap((item) => item[attribute]?.S ?? []);
  expect(texts).not.toHaveLength(0);
  for (const text of texts) expect(JSON.parse(encode(decode(text)))).toEqual(JSON.parse(text));
});

test('an item of an unknown type is refused', () => {
  expect(() => decodeItem('{"type":"later"}')).toThrow('Upgrade sqs-antidote');
});
