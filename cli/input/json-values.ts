import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { InvalidInputError } from '../../shared/operator/index.ts';
import { JsonSplitter, type LabelledValue } from './json-splitter.ts';
import { linesOf } from './lines.ts';
import { parseValue } from './parse-json.ts';

/**
 * Streams the values of a file: one on each line, or indented one after another, or the elements of an array. With
 * `arraysAreValues`, an array that fills just one line is a value, and not a list of them.
 */
export async function* valuesIn(path: string, arraysAreValues: boolean): AsyncGenerator<LabelledValue> {
  if (!arraysAreValues && (await startsWithArray(path))) return yield* valuesInDocument(path);
  let [count, isArray] = [0, false];
  for await (const { text: line, number } of linesOf(path)) {
    const text = line.trim();
    if (text === '') continue;
    isArray = text.startsWith('[') && text.endsWith(']');
    if (count++ === 0 && !isArray && /^\[|[[{,]$/.test(text)) return yield* valuesInDocument(path);
    yield { value: parseValue(text, number, `Line ${number}`), label: `Line ${number}` };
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

async function* valuesInDocument(path: string): AsyncGenerator<LabelledValue> {
  const splitter = new JsonSplitter();
  for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) yield* splitter.write(chunk);
  splitter.end();
}
