import { InvalidInputError } from './errors.ts';
import { LIMITS } from './limits.ts';

/** JSON for a value that must come back as it went in. `JSON.stringify` alone turns NaN into null and a Map into {}. */
export function strictJson(value: unknown, what: string): string | undefined {
  const depths = new Map<unknown, number>();
  return JSON.stringify(value, function (this: Fields, key, field: unknown) {
    // By now `field` is what `toJSON` made of a Date or a Buffer.
    const lossy = lossyKindOf(this[key]);
    if (lossy) throw new InvalidInputError(`${what} must be JSON, but holds ${lossy}.`);
    if (!isFields(field)) return field;
    const depth = (depths.get(this) ?? 0) + 1;
    if (depth > LIMITS.jsonDepth) throw new InvalidInputError(`${what} is nested more than ${LIMITS.jsonDepth} deep.`);
    depths.set(field, depth);
    return field;
  });
}

function lossyKindOf(value: unknown): string | undefined {
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
  if (typeof value === 'bigint' || typeof value === 'function' || typeof value === 'symbol') return `a ${typeof value}`;
  if ([Map, Set, Date, Promise].some((kind) => value instanceof kind) || ArrayBuffer.isView(value)) {
    return `a ${Object(value).constructor.name}`;
  }
  return undefined;
}

export const parsed = (json: string | undefined): unknown => (json === undefined ? undefined : JSON.parse(json));

export type Fields = Readonly<Record<string, unknown>>;

export const isFields = (value: unknown): value is Fields => typeof value === 'object' && value !== null;

/** Parses untrusted text. Returns nothing unless it is a JSON object or array. */
export function parseFields(text: string): Fields | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isFields(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
