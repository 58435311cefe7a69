import { setTimeout } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Outcome } from './chapter.ts';

/** The short ladder takes 21 s, but LocalStack on a busy machine can add seconds to each of its 18 steps. */
export const PATIENCE_MS = 120_000;
const POLL_MS = 400;

/** Polls until it finds what is expected or time is up. Resolves to what it saw last. */
export async function settle(
  { observe, expected }: Pick<Outcome, 'observe' | 'expected'>,
  patienceMs = PATIENCE_MS,
): Promise<{ right: boolean; observed: unknown }> {
  const deadline = Date.now() + patienceMs;
  for (;;) {
    const observed = await observe();
    const right = isDeepStrictEqual(observed, expected);
    if (right || Date.now() >= deadline) return { right, observed };
    await setTimeout(POLL_MS);
  }
}
