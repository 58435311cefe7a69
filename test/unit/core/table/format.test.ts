import { describe, expect, test } from 'vitest';
import { decompress } from '../../../../shared/core/table/compression.ts';
import { decodeItem, decodeSummary, encodeItem, encodeSummary } from '../../../../shared/core/table/format.ts';
import { ALL_FORMATS, readFixture } from '../../../formats/fixtures.ts';

describe.each(ALL_FORMATS)('format %i', (format) => {
  test.each([
    ['data', decodeItem, encodeItem],
    ['summary', decodeSummary, encodeSummary],
  ])('the %s of every item decodes and encodes to the same JSON', (attribute, decode, encode) => {
    const values = readFixture(format).items.flatMap((item) => item[attribute] ?? []);
    const texts = values.map(({ S, B }) => S ?? decompress(B));
    expect(texts).not.toHaveLength(0);
    for (const text of texts) expect(JSON.parse(encode(decode(text)))).toEqual(JSON.parse(text));
  });
});

test('an item of an unknown type is refused', () => {
  expect(() => decodeItem('{"type":"later"}')).toThrow('Upgrade sqs-antidote');
});
