// The requests that the page may send. Objects are strict, since a misspelt filter would make a command take more
// messages.
import * as v from 'valibot';
import { type Attributes, RETRY_QUEUES } from '../../shared/operator/browser.ts';
import { DEATH_KINDS, LISTED_STATUSES } from '../../shared/operator/index.ts';
import { whyNotBase64 } from './base64.ts';

export const text = v.optional(v.string());
export const number = v.optional(v.number());
export const flag = v.optional(v.boolean());

export const rung = v.picklist(['input', ...RETRY_QUEUES]);
const status = v.picklist(LISTED_STATUSES);

export const filter = v.strictObject({
  status: v.optional(v.union([status, v.pipe(v.array(status), v.readonly())])),
  queue: v.optional(v.picklist([...rung.options, 'dead'])),
  kind: v.optional(v.picklist(DEATH_KINDS)),
  component: text,
  conversation: text,
  error: text,
  search: text,
  where: v.optional(v.union([v.string(), v.pipe(v.array(v.string()), v.readonly())])),
  body: text,
  cause: text,
  sentAfter: number,
  sentBefore: number,
});

const seen = v.strictObject({ id: v.string(), revision: v.string() });
const fixed = { asOf: number, seen: v.optional(v.pipe(v.array(seen), v.readonly())) };

export const selection = v.union([
  v.string(),
  seen,
  v.strictObject({ ids: v.pipe(v.array(v.union([v.string(), seen])), v.readonly()) }),
  v.strictObject({ filter, ...fixed }),
  v.strictObject({ all: v.literal(true), ...fixed }),
]);

const attribute = v.strictObject({ dataType: v.string(), stringValue: text, binaryValue: text });

// Not v.record, which would silently drop an attribute named "constructor".
const attributeFields = v.custom<Attributes>(
  (input) =>
    typeof input === 'object' &&
    input !== null &&
    !Array.isArray(input) &&
    Object.values(input).every((value) => v.is(attribute, value)),
  'Write each one like "name": { "dataType": "String", "stringValue": "text" }',
);

export const attributes = v.pipe(
  attributeFields,
  v.check(
    (input) => whyNotBase64(input) === undefined,
    ({ input }) => whyNotBase64(input) ?? '',
  ),
);
