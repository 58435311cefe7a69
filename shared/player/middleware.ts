import { InvalidInputError } from '../core/model/errors.ts';
import type { Middleware } from './api/options.ts';
import type { Transaction } from './api/transaction.ts';

/** Runs a handler inside its middleware. Whatever the middleware does with `next`, the handler's error is not lost. */
export async function throughMiddleware<T>(
  middleware: readonly Middleware[],
  tx: Transaction,
  handler: () => Promise<T>,
): Promise<T | undefined> {
  let result: T | undefined;
  async function from(index: number): Promise<void> {
    const layer = middleware[index];
    if (!layer) {
      result = await handler();
      return;
    }
    let inner: Promise<void> | undefined;
    await layer(tx, () => {
      if (inner !== undefined)
        throw new InvalidInputError(
          'A middleware has called next twice. Throw instead, and the message is tried again.',
        );
      inner = from(index + 1);
      inner.catch(() => undefined);
      return inner;
    });
    await inner;
  }
  await from(0);
  return result;
}
