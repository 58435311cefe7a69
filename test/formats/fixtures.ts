import { readFileSync } from 'node:fs';
import { FORMATS } from '../../shared/core/table/format.ts';

/** Raise it with the release that first writes a format. */
export const RELEASED_FORMAT = 1;

export const ALL_FORMATS = Array.from({ length: FORMATS.newest }, (_, index) => index + 1);

export const fixtureFile = (format: number) => new URL(`format-${format}.json`, import.meta.url);

/** A binary attribute is base64, as on DynamoDB's wire. */
export function toJson(fixture): string {
  const encode = (_, value) => (value?.B ? { B: Buffer.from(value.B).toString('base64') } : value);
  return `${JSON.stringify(fixture, encode, 2)}\n`;
}

export const readFixture = (format: number) =>
  JSON.parse(readFileSync(fixtureFile(format), 'utf8'), (key, value) =>
    key === 'B' ? Buffer.from(value, 'base64') : value,
  );
