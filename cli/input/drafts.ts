import { randomUUID } from 'node:crypto';
import { isLosslessNumber, LosslessNumber, parse, stringify } from 'lossless-json';
import * as v from 'valibot';
import { isFields } from '../../shared/operator/browser.ts';
import { type Draft, InvalidInputError } from '../../shared/operator/index.ts';
import { linesOf, readText } from './files.ts';

/** Numbers keep their digits, because `JSON.parse` would silently round a long id or amount. */
const digits = v.custom<LosslessNumber>(isLosslessNumber);
const name = v.nullish(v.union([v.string(), v.pipe(digits, v.transform(String))], 'must be a string'));

const attribute = v.union(
  [
    v.string(),
    v.pipe(
      digits,
      v.transform((value) => ({ dataType: 'Number', stringValue: String(value) })),
    ),
    v.object({
      dataType: v.string(),
      stringValue: v.optional(v.string()),
      binaryValue: v.optional(v.pipe(v.string(), v.base64())),
    }),
  ],
  'must be a string, a number, or have a dataType with a stringValue or a base64 binaryValue',
);

// Not v.record, which silently drops the names "constructor", "prototype" and "__proto__".
const attributeMap = v.pipe(
  v.custom<object>((value) => isFields(value) && !(value instanceof LosslessNumber), 'must be an object'),
  v.transform((value) => new Map(Object.entries(value))),
  v.map(v.string(), attribute),
  v.transform((map) => Object.fromEntries(map)),
);

/** The fields that `export` adds to describe a message. */
const DESCRIPTIONS = ['status', 'component', 'sender', 'sentAt', 'kind', 'error'];
const HINT =
  'A message has body, and may have id, conversation and attributes. If each line is itself a body, add --bodies';

const message = v.strictObject(
  {
    body: v.nonNullish(v.unknown(), 'is empty'),
    id: name,
    conversation: name,
    attributes: v.nullish(attributeMap),
    digest: name,
    revision: name,
    ...Object.fromEntries(DESCRIPTIONS.map((field) => [field, v.optional(v.unknown())])),
  },
  ({ expected }) =>
    `${expected === 'never' ? 'is not a known field' : expected === 'Object' ? 'is not an object' : 'is missing'}. ${HINT}`,
);

const bodyOf = (value: unknown) => (typeof value === 'string' ? value : (stringify(value) ?? ''));

/** The messages in a file of JSON Lines, which is streamed, or of one JSON value, which is read whole. */
export async function* draftsIn(path: string, bodies = false): AsyncGenerator<Draft & { label: string }> {
  for await (const { value, label } of valuesIn(path)) {
    yield { ...(bodies ? { body: bodyOf(value) } : draftOf(value, label)), label };
  }
}

function draftOf(value: unknown, label: string): Draft {
  const { success, output, issues } = v.safeParse(message, value);
  if (!success) {
    const field = v.getDotPath(issues[0]);
    throw new InvalidInputError(
      `${label}${field ? `: ${JSON.stringify(field)}` : ''} ${issues[0].message}. Nothing was sent.`,
    );
  }
  const { id, conversation, attributes, digest, revision } = output;
  return {
    body: bodyOf(output.body),
    id: id ?? undefined,
    conversation: conversation ?? undefined,
    attributes: attributes ?? undefined,
    digest: digest ?? undefined,
    revision: revision ?? undefined,
  };
}

async function* valuesIn(path: string): AsyncGenerator<{ value: unknown; label: string }> {
  let first = true;
  for await (const { text: line, number } of linesOf(path)) {
    const text = line.trim();
    if (text === '') continue;
    if (first && (text.startsWith('[') || /[{,]$/.test(text))) return yield* valuesInDocument(await readText(path));
    first = false;
    yield { value: parsed(text, number), label: `Line ${number}` };
  }
}

function* valuesInDocument(text: string): Generator<{ value: unknown; label: string }> {
  const values = [parsed(text, 1)].flat();
  for (const [index, value] of values.entries()) yield { value, label: `Message ${index + 1}` };
}

/** A string, with the colon that makes it a key. */
const STRING = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?/g;
const PROTO = /^"(_|\\u005[fF]){2}(p|\\u0070)(r|\\u0072)(o|\\u006[fF])(t|\\u0074)(o|\\u006[fF])(_|\\u005[fF]){2}"$/;

/** The parser would drop the key `__proto__`, so that is parsed under another name. */
function parseKeepingProto(text: string): unknown {
  // This comes first so that an error has its position in the text as it was written.
  const value = parse(text);
  const alias = randomUUID();
  const renamed = text.replace(STRING, (all, key, colon) => (colon && PROTO.test(key) ? `"${alias}"${colon}` : all));
  if (renamed === text) return value;
  return parse(renamed, (_, part) =>
    isFields(part) && alias in part
      ? Object.fromEntries(Object.entries(part).map(([key, field]) => [key === alias ? '__proto__' : key, field]))
      : part,
  );
}

function parsed(text: string, firstLine: number): unknown {
  const lineAt = (position: number) => firstLine + text.slice(0, position).split('\n').length - 1;
  try {
    return parseKeepingProto(text);
  } catch (error) {
    const [, what = 'It cannot be read', position] = /^(.*) at position (\d+)$/s.exec((error as Error).message) ?? [];
    throw new InvalidInputError(
      `Line ${lineAt(Number(position))} is not valid JSON: ${what}. Write one message on each line, or one array. Nothing was sent.`,
    );
  }
}
