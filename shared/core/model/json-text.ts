import { trimmed } from './reason.ts';

/** A value in a JSON text, as its writer spelt it. */
export interface JsonSpan {
  /** The keys and indexes that lead to it. It is valid only until the next span is asked for. */
  readonly path: readonly (string | number)[];
  readonly text: string;
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],]|[^\s"{}[\],:]+/g;

/** Every value in a valid JSON text, inner ones first. `JSON.parse` cannot say how a value was written. */
export function* spansOf(json: string): Generator<JsonSpan> {
  const path: (string | number)[] = [];
  const starts: number[] = [];
  let expectsKey = false;

  for (const { 0: token, index } of json.matchAll(TOKEN)) {
    if (token === '{' || token === '[') {
      expectsKey = token === '{';
      starts.push(index);
      path.push(expectsKey ? '' : 0);
    } else if (token === '}' || token === ']') {
      path.pop();
      yield { path, text: json.slice(starts.pop(), index + 1) };
    } else if (token === ',') {
      const step = path.pop() ?? '';
      expectsKey = typeof step === 'string';
      path.push(typeof step === 'string' ? step : step + 1);
    } else if (expectsKey) {
      expectsKey = false;
      path[path.length - 1] = JSON.parse(token);
    } else {
      yield { path, text: token };
    }
  }
}

/** The text of a top-level member. Of two with one name it is the last, as for `JSON.parse`. */
export function memberText(json: string, name: string): string | undefined {
  let found: string | undefined;
  for (const { path, text } of spansOf(json)) if (path.length === 1 && path[0] === name) found = text;
  return found;
}

/** A double holds any 15 digits exactly, so most texts need not be scanned. */
const MAY_HAVE_LONG_NUMBER = /[:,[]\s*-?(?:[\d.]{16}|[\d.]+e)/i;

/** The path of the first number that `JSON.parse` would change, if there is one. */
export function pathOfRoundedNumber(json: string): JsonSpan['path'] | undefined {
  if (!MAY_HAVE_LONG_NUMBER.test(json)) return undefined;
  for (const { path, text } of spansOf(json)) if (/^-?\d/.test(text) && !survivesParsing(text)) return path;
  return undefined;
}

function survivesParsing(text: string): boolean {
  const digits = digitsOf(text);
  const value = Number(text);
  if (digits === digitsOf(String(value))) return true;
  // Some languages print a double with 17 digits, as in 0.10000000000000001. That is still the double they had.
  return /[.e]/i.test(text) && digits.length === 17 && digits === digitsOf(value.toPrecision(17));
}

function digitsOf(number: string): string {
  const digits = number.replace(/e.*|[-.]/gi, '').replace(/^0+/, '');
  return digits.replace(/(?<!0)0+$/, '');
}

/** Such as `calls[0].args.id`. */
export const describePath = (path: JsonSpan['path']): string =>
  path.map((step, index) => (typeof step === 'number' ? `[${step}]` : index === 0 ? step : `.${step}`)).join('');

/** Why a JSON text cannot be handed to a handler as parsed values, if so. */
export function whyRounded(json: string): string | undefined {
  const path = pathOfRoundedNumber(json);
  return path && `JavaScript would round the number at ${trimmed(describePath(path), 200)}. Send it as a string`;
}
