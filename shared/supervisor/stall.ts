import type { PlayerHealth, QueueSwitch } from '../core/model/items.ts';
import { SQS } from '../core/model/limits.ts';

export type Stall = Pick<PlayerHealth, 'stalledSince' | 'rescuing'>;

export const NO_STALL: Stall = { stalledSince: undefined, rescuing: undefined };

/** For a round in which nothing is being played. Rescue starts halfway through the input queue's retention. */
export function continueStall(
  last: Stall | undefined,
  { on, changed }: QueueSwitch,
  retentionMs: number = SQS.maxRetentionMs,
  now: number,
): Stall {
  const stalledSince = last?.stalledSince ?? (on ? undefined : changed?.at) ?? now;
  return { stalledSince, rescuing: now - stalledSince >= retentionMs / 2 || undefined };
}
