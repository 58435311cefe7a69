import { randomUUID } from 'node:crypto';
import { parse } from 'lossless-json';
import { isFields, LIMITS } from '../../shared/operator/browser.ts';
import { InvalidInputError } from '../../shared/operator/index.ts';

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

export const notJson = (line: number, what: string) =>
  new InvalidInputError(
    `Line ${line} is not valid JSON: ${what}. Write one message on each line, or one array. Nothing was sent.`,
  );

/** The parser recurses, and would overflow the stack. */
function checkDepth(text: string, label: string): void {
  let [depth, inString] = [0, false];
  for (const [mark] of text.matchAll(/\\.|["[\]{}]/gs)) {
    if (mark === '"') inString = !inString;
    else if (!inString && (mark === ']' || mark === '}')) depth--;
    else if (!inString && ++depth > LIMITS.jsonDepth) {
      throw new InvalidInputError(
        `${label} is nested more than ${LIMITS.jsonDepth} deep. Write such a body as a string. Nothing was sent.`,
      );
    }
  }
}

export function parseValue(text: string, firstLine: number, label: string): unknown {
  checkDepth(text, label);
  try {
    return parseKeepingProto(text);
  } catch (error) {
    const [, what = 'It cannot be read', position] = /^(.*) at position (\d+)$/s.exec((error as Error).message) ?? [];
    throw notJson(firstLine + text.slice(0, Number(position)).split('\n').length - 1, what);
  }
}
