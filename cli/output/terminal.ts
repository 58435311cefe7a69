import { once } from 'node:events';

/** Control characters, and those that reorder or break a line without being seen. */
const UNSAFE = /(?![\n\t])[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029]/gu;

/** Escapes the characters that a terminal would act on. The escapes are JSON's, so JSON text keeps its meaning. */
export const safe = (text: string): string =>
  text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** For untrusted text inside one line of output, where a line break could fake a further line. */
export const line = (text: string): string => safe(text.replace(/[\n\t]+/g, ' '));

export const jsonOf = (value: unknown, indent?: number): string => safe(JSON.stringify(value, undefined, indent));

// Everything that the command says goes through these, so no verb can forget to escape.

export async function print(text: string): Promise<void> {
  showProgressLine('');
  if (!process.stdout.write(`${safe(text)}\n`)) await once(process.stdout, 'drain');
}

/** Writes to standard error, so that a pipe gets only the result. */
export function note(text: string): void {
  showProgressLine('');
  process.stderr.write(`${safe(text)}\n`);
}

let isProgressLineShown = false;

/** Shows progress on a terminal, in one line that the next output replaces. */
export function showProgressLine(text: string): void {
  if (!process.stderr.isTTY || (text === '' && !isProgressLineShown)) return;
  process.stderr.write(`\r\u001b[K${line(text)}`);
  isProgressLineShown = text !== '';
}
