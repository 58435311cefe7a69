import { isLosslessNumber, LosslessNumber, stringify } from 'lossless-json';
import * as v from 'valibot';
import { isFields } from '../../shared/operator/browser.ts';
import { type Draft, InvalidInputError, type ReceivedDraft } from '../../shared/operator/index.ts';
import { valuesIn } from './json-values.ts';
import { receivedIn } from './received.ts';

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
  v.custom<object>(
    (value) => isFields(value) && !Array.isArray(value) && !(value instanceof LosslessNumber),
    'must be an object',
  ),
  v.transform((value) => new Map(Object.entries(value))),
  v.map(v.string(), attribute),
  v.transform((map) => Object.fromEntries(map)),
);

const step = v.strictObject(
  {
    name: v.string('must be a string'),
    done: v.optional(v.boolean('must be true or false')),
    result: v.optional(v.string('must be a string that holds JSON')),
  },
  'does not fit: a step has a name, and may have done and result',
);

const destination = v.object({ type: v.string(), to: v.optional(v.string()) }, 'must be as export wrote it');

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
    steps: v.nullish(v.array(step, 'must be a list')),
    dueAt: v.nullish(v.pipe(v.custom<LosslessNumber>(isLosslessNumber, 'must be a number'), v.transform(Number))),
    destination: v.nullish(destination),
    ...Object.fromEntries(DESCRIPTIONS.map((field) => [field, v.optional(v.unknown())])),
  },
  ({ expected }) =>
    `${expected === 'never' ? 'is not a known field' : expected === 'Object' ? 'is not an object' : 'is missing'}. ${HINT}`,
);

const bodyOf = (value: unknown) => (typeof value === 'string' ? value : (stringify(value) ?? ''));

/** Streams the messages in a file. With `bodies`, each of its values is itself a body. */
export async function* draftsIn(path: string, bodies = false): AsyncGenerator<ReceivedDraft & { label: string }> {
  for await (const { value, label } of valuesIn(path, bodies)) {
    const messages = receivedIn(value);
    if (messages && bodies) {
      throw new InvalidInputError(`${label} holds messages as SQS gave them, so leave out --bodies. Nothing was sent.`);
    }
    if (!messages) yield { ...(bodies ? { body: bodyOf(value) } : draftOf(value, label)), label };
    for (const { message, received } of messages ?? []) {
      const named = `${label} (${received.messageId})`;
      yield { ...draftOf(message, named), received, label: named };
    }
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
  const { id, conversation, attributes, digest, revision, steps, dueAt, destination } = output;
  return {
    body: bodyOf(output.body),
    id: id ?? undefined,
    conversation: conversation ?? undefined,
    attributes: attributes ?? undefined,
    digest: digest ?? undefined,
    revision: revision ?? undefined,
    steps: steps ?? undefined,
    dueAt: dueAt ?? undefined,
    destination: destination ?? undefined,
  };
}
