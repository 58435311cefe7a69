import type { EventError } from './events.ts';
import type { Fields } from './json.ts';

/** Something thrown, made small and safe enough to store. */
export interface Reason extends EventError {
  readonly stack?: string | undefined;
  readonly cause?: Reason | undefined;
}

const MAX = { name: 100, message: 1000, brief: 300, rootCause: 100, stack: 2000, causes: 4 } as const;

/** Describes whatever was thrown. Where its text quotes `body`, the quote is left out, since events carry it. */
export function reasonFor(thrown: unknown, body = '', causes: number = MAX.causes): Reason {
  const tidy = (text: string, length: number) => trimmed(withoutBody(text, body), length);
  try {
    if (Object(thrown) !== thrown) return { name: 'NonError', message: tidy(String(thrown), MAX.message) };
    // Only named fields are read, since an HTTP client's error can hold the request's credentials.
    const { name, message, stack, cause: given } = thrown as Fields;
    const code = codeOf(thrown as Fields);
    const cause = given ?? (thrown instanceof AggregateError ? thrown.errors[0] : undefined);
    const hasMessage = typeof message === 'string';
    return {
      name: tidy(
        typeof name === 'string' ? nameOf(thrown as Fields, name) : hasMessage ? 'Error' : 'NonError',
        MAX.name,
      ),
      code: code === undefined ? undefined : tidy(code, MAX.name),
      message: hasMessage ? tidy(message, MAX.message) : 'An object with no message was thrown.',
      stack: causes === MAX.causes && typeof stack === 'string' ? tidy(framesOf(stack), MAX.stack) : undefined,
      cause: cause !== undefined && causes > 0 ? reasonFor(cause, body, causes - 1) : undefined,
    };
  } catch {
    return { name: 'NonError', message: 'Something was thrown that throws when it is read.' };
  }
}

/** A class that extends `Error` and sets no `name` is known by the class's name. Bundlers may put `_` before that. */
function nameOf(thrown: Fields, name: string): string {
  const className = name === 'Error' ? thrown.constructor?.name?.replace(/^_+/, '') : undefined;
  // A minifier leaves a letter or two, which say less than "Error" and change with each build.
  return className && className.length > 2 && className !== 'Object' ? className : name;
}

/** The error's own code, or else the HTTP status where clients usually put it. */
function codeOf({ code, status, statusCode, response }: Fields): string | undefined {
  if (typeof code === 'string' || typeof code === 'number') return String(code);
  const statuses = [status, statusCode, Object(response).status, Object(response).statusCode];
  return statuses.find((one) => Number.isInteger(one) && one >= 100 && one <= 599)?.toString();
}

/** The last error in the chain of causes, cut short. For `fetch failed`, it is what says why. */
export function rootCauseOf({ cause }: Reason): Reason | undefined {
  if (!cause) return undefined;
  return rootCauseOf(cause) ?? { name: cause.name, code: cause.code, message: trimmed(cause.message, MAX.rootCause) };
}

/** The name, code, message and root cause, for events. */
export function headline(reason: Reason): EventError {
  const { name, code, message } = reason;
  const cause = rootCauseOf(reason);
  return { name, code, message, ...(cause && { cause }) };
}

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
  // A slice keeps the whole of its source in memory, so it is copied.
  const cut = structuredClone(text.length > length ? `${text.slice(0, length - 1)}…` : text);
  return cut.replace(/(?![\t\n])[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD');
}
