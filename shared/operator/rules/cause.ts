import { digestOf } from '../../core/message/message.ts';
import type { MessageSummary } from '../../core/table/status-index.ts';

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

const VARIABLE_PARTS: readonly (readonly [RegExp, string])[] = [
  [/\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?/g, '<time>'],
  [/[\w.+-]+@[\w-]+(\.[\w-]+)+/g, '<email>'],
  // Numbers and ids share a placeholder, because a short random id is sometimes all digits.
  [/[\w-]*\d[\w-]*([.,]\d+)*/g, '<n>'],
  [/\b[a-f]{8,}\b/gi, '<n>'],
  [/\s+/g, ' '],
];

export function normalised(text: string): string {
  const pattern = VARIABLE_PARTS.reduce((rest, [part, placeholder]) => rest.replace(part, placeholder), text);
  return pattern.length > PATTERN_LENGTH ? `${pattern.slice(0, PATTERN_LENGTH)}…` : pattern;
}

export function causeOf({ id, conversation, component, error }: MessageSummary): Cause {
  // The message's own id and handle vary too, even without digits. Very short ones are kept, as they could be ordinary
  // words.
  const own = [id, conversation].filter((name): name is string => name !== undefined && name.length >= 4);
  const text = own.reduce(asNumber, error?.message ?? '');
  const pattern = error ? `${error.name}: ${normalised(text)}` : 'No attempt has failed.';
  return { key: digestOf(JSON.stringify([component, pattern])).slice(0, 8), component, error: pattern };
}

/** Replaces `name` with a digit wherever it is a whole word, so that `normalised` turns it into a placeholder. */
const asNumber = (text: string, name: string) =>
  text.replaceAll(name, (_, at: number) =>
    /\w/.test(text.charAt(at - 1) + text.charAt(at + name.length)) ? name : '0',
  );
