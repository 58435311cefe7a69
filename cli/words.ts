// The command and the console's page share these, so nothing here may import Node.
import type { MessageOutcome } from '../shared/operator/index.ts';

export const figure = (count: number): string => count.toLocaleString('en-US');

export const counted = (count: number, noun = 'message'): string => `${figure(count)} ${noun}${count === 1 ? '' : 's'}`;

/** Only the first few messages of a replay are named, so those that need attention come first. */
export const OUTCOMES_WORST_FIRST: readonly MessageOutcome['outcome'][] = [
  'dead',
  'retrying',
  'held',
  'paused',
  'unknown',
  'compensated',
  'discarded',
  'pending',
  'committed',
];
