import { Tokenizer, TokenType } from '@streamparser/json';
import { InvalidInputError } from '../../shared/operator/index.ts';
import { BoundedText } from './lines.ts';
import { notJson, parseValue } from './parse-json.ts';

/** A value whose numbers have kept their digits, and where in the file it was. */
export interface LabelledValue {
  readonly value: unknown;
  readonly label: string;
}

/** Cuts a stream of JSON into its outermost objects and the elements of its outermost arrays. */
export class JsonSplitter {
  readonly #tokenizer = new Tokenizer({ separator: '' });
  readonly #value = new BoundedText();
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
  *write(chunk: Buffer): Generator<LabelledValue> {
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

  #read(piece: Buffer): LabelledValue | undefined {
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

  #take(isExpected: boolean): LabelledValue | undefined {
    const [label, firstLine] = [this.#label(), this.#firstLine];
    const text = this.#value.take(label);
    this.#firstLine = this.#line;
    if (!isExpected && text.trim() === '') return undefined;
    this.#count++;
    return { value: parseValue(text, firstLine, label), label };
  }

  #expectNothing(): void {
    if (this.#value.take(`Line ${this.#line}`).trim() !== '') throw notJson(this.#line, 'There is text between values');
    this.#firstLine = this.#line;
  }
}
