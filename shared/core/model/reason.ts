import type { EventError } from './events.ts';

/** Something thrown, made small and safe enough to store. */
export interface Reason extends EventError {
  readonly stack?: string | undefined;
  readonly cause?: Reason | undefined;
}

const MAX = { name: 100, message: 1000, brief: 300, stack: 2000, causes: 4 } as const;

/** Describes whatever was thrown. Where its text quotes `body`, the quote is left out, since events carry it. */
export function reasonFor(thrown: unknown, body = '', causes: number = MAX.causes): Reason {
  const tidy = (text: string, length: number) => trimmed(withoutBody(text, body), length);
  try {
    if (Object(thrown) !== thrown) return { name: 'NonError', message: tidy(String(thrown), MAX.message) };
    // No other field is read, since an HTTP client's error can hold the request's credentials.
    const { name, code, message, stack, cause: given } = thrown as Readonly<Record<string, unknown>>;
    const cause = given ?? (thrown instanceof AggregateError ? thrown.errors[0] : undefined);
    const hasMessage = typeof message === 'string';
    return {
      name: tidy(typeof name === 'string' ? name : hasMessage ? 'Error' : 'NonError', MAX.name),
      code: typeof code === 'string' || typeof code === 'number' ? tidy(String(code), MAX.name) : undefined,
      message: hasMessage ? tidy(message, MAX.message) : 'An object with no message was thrown.',
      stack: causes === MAX.causes && typeof stack === 'string' ? tidy(framesOf(stack), MAX.stack) : undefined,
      cause: cause !== undefined && causes > 0 ? reasonFor(cause, body, causes - 1) : undefined,
    };
  } catch {
    return { name: 'NonError', message: 'Something was thrown that throws when it is read.' };
  }
}

/** The name, code and message alone, for events. */
export const headline = ({ name, code, message }: Reason): EventError => ({ name, code, message });

/** Short enough to keep for every attempt. */
export const brief = ({ name, code, message }: Reason): Reason => ({
  name,
  code,
  message: trimmed(message, MAX.brief),
});

const framesOf = (stack: string) => stack.slice(Math.max(stack.indexOf('\n    at '), 0)).replace(/^\n/, '');

/** `JSON.parse` quotes up to 40 characters around its error. */
const JSON_PARSE_QUOTE = /Unexpected token '.{1,2}', (\.{3})?".{0,60}?"(\.{3})? is not valid JSON/gs;

function withoutBody(text: string, body: string): string {
  // A body of a few characters would match ordinary words.
  const unquoted = body.length >= 8 ? text.replaceAll(body, '[body]') : text;
  return unquoted.replace(JSON_PARSE_QUOTE, 'The text is not valid JSON');
}

/** Cuts text to a length, and replaces characters that SQS or EventBridge refuses or that a terminal would act on. */
export function trimmed(text: string, length: number): string {
  const cut = text.length > length ? `${text.slice(0, length - 1)}…` : text;
  return cut.replace(/(?![\t\n])[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD');
}
