import { isDeepStrictEqual } from 'node:util';
import { fromWire, type WireItem } from './wire.ts';

type Value = WireItem[string];

/** A condition as dynalite has parsed it. An operand is a path, a value or another condition. */
export interface Condition {
  readonly type: string;
  readonly args: readonly (Condition | readonly unknown[] | Value | { readonly BOOL: boolean })[];
}

const isDocument = (operand: object | undefined) => operand !== undefined && ('M' in operand || 'L' in operand);

/**
 * dynalite compares maps and lists by reference, so none ever equals another. This makes those comparisons itself,
 * and replaces each with a comparison of two booleans that has the same result.
 */
export function withDocumentsCompared(
  condition: Condition,
  valueAt: (path: readonly unknown[]) => Value | undefined,
): Condition {
  const { type, args } = condition;
  if (type === 'and' || type === 'or' || type === 'not') {
    return { type, args: args.map((inner) => withDocumentsCompared(inner as Condition, valueAt)) };
  }
  if ((type !== '=' && type !== '<>') || !args.some(isDocument)) return condition;
  const [left, right] = args.map((operand) => {
    const value = Array.isArray(operand) ? valueAt(operand) : (operand as Value);
    return value && isDocument(value) ? fromWire({ value }) : undefined;
  });
  return { type, args: [{ BOOL: true }, { BOOL: isDeepStrictEqual(left, right) }] };
}
