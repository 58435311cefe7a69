import { STATUS_CODES } from 'node:http';
import { digestOf } from '../../core/message/message.ts';
import type { Reason } from '../../core/model/reason.ts';
import type { MessageSummary } from '../../core/table/status-index.ts';
import { describeError } from './error-text.ts';

/** What messages that failed for the same reason have in common. */
export interface Cause {
  /** Short and stable. Pass it as a filter's `cause`. */
  readonly key: string;
  readonly component: string | undefined;
  /** The error's name and text, with a placeholder for whatever differs from one message to the next. */
  readonly error: string;
}

/**
 * Summaries cut an error at 300 characters, and where that falls depends on the length of its ids. Patterns are cut
 * shorter, so that they still match.
 */
const PATTERN_LENGTH = 160;
const ROOT_PATTERN_LENGTH = 50;

const VARIABLE_PARTS: readonly (readonly [RegExp, string])[] = [
  [/\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?/g, '<time>'],
  [/[\w.+-]+@[\w-]+(\.[\w-]+)+/g, '<email>'],
  // Numbers and ids share a placeholder, because a short random id is sometimes all digits.
  [/[\w-]*\d[\w-]*([.,]\d+)*/g, '<n>'],
  [/\b[a-f]{8,}\b/gi, '<n>'],
  [/\s+/g, ' '],
];

const STATUS_PHRASES = Object.entries(STATUS_CODES).map(([status, phrase]) => `${status}:? \\(?${phrase}`);

/** Numbers that say what went wrong. A bare 404 could be an order's number, so a status needs words around it. */
const CODE = new RegExp(
  `(${[
    String.raw`(?<=\b(?:https?(?:/[\d.]+)?|status|status_?code|code|error|returned|answered|replied|responded|response|(?:failed|answered|replied|responded) with)[ :="'(]{1,3})[3-5]\d\d(?![\w-]|[.,]\d| ?(?:ms|rows|items|bytes)\b)`,
    String.raw`(?<=\b(?:(?:error|exit|status|decline)[ _]?code|errno|sqlstate)[ :="'(]{1,3})[\w-]{1,12}\b`,
    String.raw`\b(?:ORA-\d{5}|E\d{5})\b`,
    String.raw`\b(?:${STATUS_PHRASES.join('|')})`,
  ].join('|')})`,
  'i',
);

const withPlaceholders = (text: string) =>
  VARIABLE_PARTS.reduce((rest, [part, placeholder]) => rest.replace(part, placeholder), text);

export function normalised(text: string, length = PATTERN_LENGTH): string {
  // Splitting at a group puts the codes at the odd positions.
  const parts = text.split(CODE).map((part, index) => (index % 2 === 1 ? part : withPlaceholders(part)));
  const pattern = parts.join('');
  return pattern.length > length ? `${pattern.slice(0, length)}…` : pattern;
}

export function causeOf({ id, conversation, component, error }: MessageSummary): Cause {
  // The message's own id and handle vary too, even without digits. Very short ones are kept, as they could be ordinary
  // words.
  const own = [id, conversation].filter((name): name is string => name !== undefined && name.length >= 4);
  const patternOf = (reason: Reason, length: number) => ({
    ...reason,
    message: normalised(own.reduce(asNumber, reason.message), length),
  });
  const pattern = error
    ? describeError({
        ...patternOf(error, PATTERN_LENGTH),
        cause: error.cause && patternOf(error.cause, ROOT_PATTERN_LENGTH),
      })
    : 'No attempt has failed.';
  return { key: digestOf(JSON.stringify([component, pattern])).slice(0, 8), component, error: pattern };
}

/** Replaces `name` with a digit wherever it is a whole word, so that `normalised` turns it into a placeholder. */
const asNumber = (text: string, name: string) =>
  text.replaceAll(name, (_, at: number) =>
    /\w/.test(text.charAt(at - 1) + text.charAt(at + name.length)) ? name : '0',
  );
