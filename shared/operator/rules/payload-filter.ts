import type { Payload } from '../../core/message/message.ts';
import { unwrap } from '../../core/message/unwrap.ts';
import { contentOf } from '../../core/message/wire.ts';
import { InvalidInputError } from '../../core/model/errors.ts';
import { parseFields } from '../../core/model/json.ts';
import { type JsonSpan, spansOf } from '../../core/model/json-text.ts';
import { contains, type MessageFilter } from './filter.ts';

export type PayloadTest = (payload: Payload) => boolean;

interface Condition {
  /** As it was written, which is how an attribute is named. */
  readonly name: string;
  /** Keys and indexes, joined by dots. */
  readonly path: string;
  readonly value: string;
}

/** The test for a filter's `where` and `body`. It is undefined if the filter has neither, so that no payload is read. */
export function payloadTestOf({ where = [], body }: MessageFilter): PayloadTest | undefined {
  if (body === '') throw new InvalidInputError('The text to find in bodies is empty.');
  const conditions = [where].flat().map(conditionOf);
  if (conditions.length === 0 && body === undefined) return undefined;
  return (payload) => {
    const inner = unwrap({ id: '', ...payload });
    const hasAttribute = ({ name, value }: Condition) =>
      [payload, inner].some(({ attributes }) => attributes[name]?.stringValue === value);
    return (
      (body === undefined || contains(payload.body, body) || hasText(inner.body, body)) &&
      conditions.every((condition) => hasAttribute(condition) || hasValue(inner, condition))
    );
  };
}

/** Throws if `where` or `body` is badly written. */
export function checkPayloadFilter(filter: MessageFilter): void {
  payloadTestOf(filter);
}

function conditionOf(text: string): Condition {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined || /[\s!<>]$/.test(name) || value.startsWith('=')) {
    throw new InvalidInputError(
      `${JSON.stringify(text)} is not a condition. Write a path, one = and the exact value, such as customer.id=42.`,
    );
  }
  return { name, path: name.replace(/\[(\d+)\]/g, '.$1').replace(/^\$?\./, ''), value };
}

/** A number stays as it was written, since `JSON.parse` would make two long ids equal. */
const scalarOf = ({ text }: JsonSpan): string => (text.startsWith('"') ? JSON.parse(text) : text);

/** JSON may spell "Zoë" as "Zo\u00eb", so its strings are searched too. */
function hasText(body: string, wanted: string): boolean {
  if (contains(body, wanted)) return true;
  if (!body.includes('\\') || !parseFields(body)) return false;
  for (const span of spansOf(body)) if (span.text.startsWith('"') && contains(scalarOf(span), wanted)) return true;
  return false;
}

/** The number of keys in `calls[0].args`. */
const ARGS_DEPTH = 3;

function hasValue(payload: Payload, { path, value }: Condition): boolean {
  if (!parseFields(payload.body)) return false;
  const hasCalls = contentOf(payload).type === 'calls';
  for (const span of spansOf(payload.body)) {
    // No path has more keys than characters, so a deeply nested value is passed over without joining its keys.
    if (span.path.length > path.length + ARGS_DEPTH || scalarOf(span) !== value) continue;
    if (span.path.join('.') === path) return true;
    if (hasCalls && span.path[2] === 'args' && span.path.slice(ARGS_DEPTH).join('.') === path) return true;
  }
  return false;
}
