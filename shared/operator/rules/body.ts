import { isUtf8 } from 'node:buffer';
import { parse, stringify } from 'lossless-json';

/** A body formatted for reading. `text` is untrusted, so escape it for wherever it is shown. */
export interface ReadableBody {
  readonly kind: 'empty' | 'json' | 'xml' | 'text' | 'binary';
  /** JSON is indented, and binary is a hex dump. */
  readonly text: string;
  readonly bytes: number;
}

export function readableBody(body: string): ReadableBody {
  const bytes = Buffer.byteLength(body);
  if (body.trim() === '') return { kind: 'empty', text: '', bytes };
  const json = indented(body);
  if (json !== undefined) return { kind: 'json', text: json, bytes };
  if (/^\s*<[?!\w].*>\s*$/s.test(body)) return { kind: 'xml', text: body, bytes };
  const binary = binaryIn(body);
  return binary ? { kind: 'binary', text: hexDump(binary), bytes } : { kind: 'text', text: body, bytes };
}

/** `JSON.parse` would round a long number, and that number may be why the message died. */
function indented(body: string): string | undefined {
  try {
    JSON.parse(body);
  } catch {
    return undefined;
  }
  try {
    // lossless-json drops a key named `__proto__`, so such a body is shown as it is.
    return body.includes('__proto__') ? body : stringify(parse(body), undefined, 2);
  } catch {
    // A key is repeated, which is worth seeing as it is.
    return body;
  }
}

/** SQS carries only text, so binary arrives as base64, or as bytes that somebody took for characters. */
function binaryIn(body: string): Buffer | undefined {
  const controls = body.match(/(?![\t\n\r])[\p{Cc}\uFFFD]/gu)?.length ?? 0;
  if (controls > body.length / 10) return Buffer.from(body);
  const decoded = Buffer.from(body, 'base64');
  // An id or a hex digest can be valid base64 too.
  const looksEncoded = body.length >= 16 && (/[+=]/.test(body) || (body.length > 64 && /[G-Z]/.test(body)));
  if (!looksEncoded || decoded.toString('base64') !== body) return undefined;
  return isUtf8(decoded) && !decoded.includes(0) ? undefined : decoded;
}

export function hexDump(bytes: Uint8Array): string {
  const lines: string[] = [];
  for (let offset = 0; offset < bytes.length; offset += 16) {
    const row = Buffer.from(bytes.subarray(offset, offset + 16));
    const hex = row.toString('hex').replace(/..(?!$)/g, '$& ');
    const text = row.toString('latin1').replace(/[^ -~]/g, '.');
    lines.push(`${offset.toString(16).padStart(8, '0')}  ${hex.padEnd(47)}  ${text}`);
  }
  return lines.join('\n');
}
