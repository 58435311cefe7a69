import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { Tokenizer, TokenType } from '@streamparser/json';
import { parse } from 'lossless-json';
import { isFields, LIMITS } from '../../shared/operator/browser.ts';
import { InvalidInputError } from '../../shared/operator/index.ts';
import { Gathered, linesOf } from './files.ts';

/** A value whose numbers have kept their digits, and where in the file it was. */
export interface Labelled {
  readonly value: unknown;
  readonly label: string;
}

/**
 * Streams the values of a file: one on each line, or indented one after another, or the elements of an array. With
 * `arraysAreValues`, an array that fills just one line is a value, and not a list of them.
 */
export async function* valuesIn(path: string, arraysAreValues: boolean): AsyncGenerator<Labelled> {
  if (!arraysAreValues && (await startsWithArray(path))) return yield* valuesInDocument(path);
  let [count, isArray] = [0, false];
  for await (const { text: line, number } of linesOf(path)) {
    const text = line.trim();
    if (text === '') continue;
    isArray = text.startsWith('[') && text.endsWith(']');
    if (count++ === 0 && !isArray && /^\[|[[{,]$/.test(text)) return yield* valuesInDocument(path);
    yield { value: parsed(text, number, `Line ${number}`), label: `Line ${number}` };
  }
  if (count === 1 && isArray) {
    throw new InvalidInputError(
      `The only line is an array, which could be one body or many. For many, split it with jq -c '.[]'. For one, write {"body": […]} and leave out --bodies. Nothing was sent.`,
    );
  }
}

async function startsWithArray(path: string): Promise<boolean> {
  const start = await buffer(createReadStream(path, { end: 65_535 }));
  return start.toString().trimStart().startsWith('[');
}

async function* valuesInDocument(path: string): AsyncGenerator<Labelled> {
  const splitter = new Splitter();
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) yield* splitter.write(chunk);
  splitter.end();
}

/** Cuts a stream of JSON into its outermost objects and the elements of its outermost arrays. */
class Splitter {
  readonly #tokenizer = new Tokenizer({ separator: '' });
  readonly #value = new Gathered();
  #token: TokenType | undefined;
  #depth = 0;
  #inList = false;
  #afterComma = false;
  #count = 0;
  #line = 1;
  #firstLine = 1;
  readonly #label = () => `Message ${this.#count + 1}`;

  constructor() {
    this.#tokenizer.onToken = ({ token }) => {
      this.#token = token;
    };
  }

  /** The values are cut from the file's own bytes, so that they are read exactly as a line would be. */
  *write(chunk: Buffer): Generator<Labelled> {
    let start = 0;
    // Each piece ends in the only byte that can be punctuation. The tokenizer knows whether that is inside a string.
    for (const [{ length }] of chunk.toString('latin1').matchAll(/[^[\]{},\n]*[[\]{},\n]?/g)) {
      const piece = chunk.subarray(start, start + length);
      start += length;
      const value = this.#read(piece);
      if (value) yield value;
      if (piece.at(-1) === 0x0a) this.#line++;
    }
  }

  end(): void {
    if (this.#depth > 0) throw notJson(this.#line, 'The file ends too early');
    this.#expectNothing();
  }

  #read(piece: Buffer): Labelled | undefined {
    const token = this.#lastTokenIn(piece);
    const opens = token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET;
    const closes = token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET;
    const depth = this.#depth;
    this.#depth += Number(opens) - Number(closes);
    if (this.#depth < 0) throw notJson(this.#line, 'A bracket closes nothing');

    const startsList = depth === 0 && token === TokenType.LEFT_BRACKET;
    const endsElement = this.#inList && depth === 1 && (closes || token === TokenType.COMMA);
    this.#value.add(startsList || endsElement ? piece.subarray(0, -1) : piece, this.#label);
    if (startsList) {
      this.#expectNothing();
      this.#inList = true;
    }
    if (!endsElement) return closes && this.#depth === 0 ? this.#take(true) : undefined;

    if (token === TokenType.RIGHT_BRACE) throw notJson(this.#line, "A '}' closes nothing");
    const element = this.#take(this.#afterComma || !closes);
    this.#afterComma = this.#inList = !closes;
    return element;
  }

  #lastTokenIn(piece: Buffer): TokenType | undefined {
    this.#token = undefined;
    try {
      this.#tokenizer.write(piece);
    } catch (error) {
      if (error instanceof TypeError)
        throw new InvalidInputError(`Line ${this.#line} is not UTF-8. Save the file as UTF-8.`);
      throw notJson(this.#line, (error as Error).message.replace(/ at (chunk )?position.*/s, ''));
    }
    return this.#token;
  }

  #take(isExpected: boolean): Labelled | undefined {
    const [label, firstLine] = [this.#label(), this.#firstLine];
    const text = this.#value.take(label);
    this.#firstLine = this.#line;
    if (!isExpected && text.trim() === '') return undefined;
    this.#count++;
    return { value: parsed(text, firstLine, label), label };
  }

  #expectNothing(): void {
    if (this.#value.take(`Line ${this.#line}`).trim() !== '') throw notJson(this.#line, 'There is text between values');
    this.#firstLine = this.#line;
  }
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

const notJson = (line: number, what: string) =>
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

function parsed(text: string, firstLine: number, label: string): unknown {
  checkDepth(text, label);
  try {
    return parseKeepingProto(text);
  } catch (error) {
    const [, what = 'It cannot be read', position] = /^(.*) at position (\d+)$/s.exec((error as Error).message) ?? [];
    throw notJson(firstLine + text.slice(0, Number(position)).split('\n').length - 1, what);
  }
}
