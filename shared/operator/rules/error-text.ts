import type { Reason } from '../../core/model/reason.ts';

/** One error, with its code unless its text already has that. */
export const describeOneError = ({ name, code, message }: Reason): string =>
  `${name}${code && !message.includes(code) ? ` [${code}]` : ''}: ${message}`;

/** An error and its root cause, as lists show them and filters search them. */
export function describeError(error: Reason): string {
  let root = error.cause;
  while (root?.cause) root = root.cause;
  const addsNothing = !root || (error.message.includes(root.message) && error.message.includes(root.code ?? ''));
  return describeOneError(error) + (root && !addsNothing ? ` (caused by ${describeOneError(root)})` : '');
}
