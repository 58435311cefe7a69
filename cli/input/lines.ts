import { createReadStream } from 'node:fs';
import { InvalidInputError } from '../../shared/operator/index.ts';
import { textIn } from './files.ts';

/** SQS takes 1 MiB. This leaves room for escapes, and for the ten messages that one receive can return. */
const MAX_VALUE_BYTES = 16 * 1024 * 1024;

/** Gathers the bytes of one line or value, and refuses it as soon as it is too large. */
export class BoundedText {
  #pieces: Buffer[] = [];
  #bytes = 0;

  add(piece: Buffer, label: () => string): void {
    this.#pieces.push(piece);
    this.#bytes += piece.length;
    if (this.#bytes <= MAX_VALUE_BYTES) return;
    throw new InvalidInputError(`${label()} is larger than 16 MiB, and SQS takes 1 MiB. Nothing was sent.`);
  }

  /** Returns the text so far, and starts again. */
  take(label: string): string {
    const bytes = Buffer.concat(this.#pieces);
    [this.#pieces, this.#bytes] = [[], 0];
    return textIn(bytes, label);
  }
}

/** Not `readline`, which has no limit on a line, and in newer Nodes breaks text at U+2028, which JSON allows in a string. */
export async function* linesOf(path: string): AsyncGenerator<{ text: string; number: number }> {
  const line = new BoundedText();
  let number = 1;
  let endedInReturn = false;
  const label = () => `Line ${number}`;
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
    const bytes = chunk.toString('latin1');
    let start = endedInReturn && bytes.startsWith('\n') ? 1 : 0;
    for (const { 0: ending, index } of bytes.matchAll(/\r\n?|\n/g)) {
      if (index < start) continue;
      line.add(chunk.subarray(start, index), label);
      yield { text: line.take(label()), number: number++ };
      start = index + ending.length;
    }
    line.add(chunk.subarray(start), label);
    endedInReturn = bytes.endsWith('\r');
  }
  yield { text: line.take(label()), number };
}
