import { isUtf8 } from 'node:buffer';
import xmlFormatter, { type XMLFormatterOptions } from 'xml-formatter';
import { type Unwrapped, unwrap } from '../../core/message/unwrap.ts';

/** A body formatted for reading. `text` is untrusted, so escape it for wherever it is shown. */
export interface ReadableBody {
  readonly kind: 'empty' | 'json' | 'xml' | 'text' | 'binary';
  /** The whole body. JSON and XML are indented, unless that would multiply their size, and binary is a hex dump. */
  readonly text: string;
  readonly bytes: number;
  /** What the publisher sent, if SNS or EventBridge has wrapped it. Show this first. */
  readonly unwrapped?: ReadableBody & Omit<Unwrapped, 'body'>;
}

export function readableBody(body: string): ReadableBody {
  const { body: inner, ...wrapping } = unwrap({ id: '', body, attributes: {} });
  const whole = formatted(body);
  return wrapping.sns || wrapping.event ? { ...whole, unwrapped: { ...formatted(inner), ...wrapping } } : whole;
}

function formatted(body: string): ReadableBody {
  const bytes = Buffer.byteLength(body);
  if (body.trim() === '') return { kind: 'empty', text: '', bytes };
  if (isJson(body)) return { kind: 'json', text: indentedJson(body), bytes };
  if (/^<[?!\w].*>$/s.test(body.trim())) return { kind: 'xml', text: indentedXml(body), bytes };
  const binary = binaryIn(body);
  return binary ? { kind: 'binary', text: hexDump(binary), bytes } : { kind: 'text', text: body, bytes };
}

function isJson(body: string): boolean {
  try {
    JSON.parse(body);
    return true;
  } catch {
    return false;
  }
}

const INDENT = '  ';

/** How much white space may be added. Indenting 200 KB that is nested 1,000 deep would add 200 MB. */
const spaceAllowedIn = (body: string) => 65_536 + 4 * body.length;

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g;

/** Changes only white space. A parser would round a long number, reorder keys such as "2", and drop a repeated key. */
function indentedJson(body: string): string {
  let [depth, space] = [0, spaceAllowedIn(body)];
  const newLine = () => {
    space -= depth * INDENT.length;
    return space < 0 ? '' : `\n${INDENT.repeat(depth)}`;
  };
  const text = body.replace(JSON_TOKEN, (token) => {
    if (token === '{' || token === '[') depth++;
    if (token === '{' || token === '[' || token === ',') return token + newLine();
    if (token === '}' || token === ']') {
      depth--;
      return newLine() + token;
    }
    if (token === ':') return ': ';
    return token.startsWith('"') ? token : token.replace(/\s/g, '');
  });
  return space < 0 ? body : text;
}

// The package's types describe an ES module, but it is CommonJS and exports the function itself.
const formatXml = xmlFormatter as unknown as (xml: string, options: XMLFormatterOptions) => string;

function indentedXml(body: string): string {
  let [depth, space] = [0, spaceAllowedIn(body)];
  for (const [mark] of body.matchAll(/<[/!?]?|\/>/g)) {
    if (mark === '<') depth++;
    else if (mark.includes('/')) depth = Math.max(depth - 1, 0);
    space -= depth * INDENT.length;
  }
  if (space < 0) return body;
  try {
    const text = formatXml(body, {
      indentation: INDENT,
      lineSeparator: '\n',
      collapseContent: true,
      strictMode: true,
    });
    // The formatter mends some broken XML, and what is broken may be why the message died.
    return text.replace(/\s/g, '') === body.replace(/\s/g, '') ? text : body;
  } catch {
    return body;
  }
}

/** SQS carries only text, so binary arrives as base64, or as bytes that somebody took for characters. */
function binaryIn(body: string): Buffer | undefined {
  const controls = body.match(/(?![\t\n\r])[\p{Cc}\uFFFD]/gu)?.length ?? 0;
  if (controls > body.length / 10) return Buffer.from(body);
  const decoded = Buffer.from(body, 'base64');
  // A long word, an id or a hex digest can be valid base64 too.
  const looksEncoded =
    body.length >= 16 && (/[+=]/.test(body) || (body.length > 64 && /[G-Z]/.test(body) && /[\d/]/.test(body)));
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
