import prettyMs from 'pretty-ms';
import type { DeathKind } from '../../../shared/operator/browser.ts';
import type { ListedStatus } from '../../../shared/operator/index.ts';
import { counted } from '../../words.ts';

export const STATUSES = {
  dead: 'Dead',
  waiting: 'Retrying',
  paused: 'Paused',
  scheduled: 'Scheduled',
  parked: 'Parked',
  discarded: 'Discarded',
  compensated: 'Compensated',
} as const satisfies Record<ListedStatus, string>;

export const KINDS = {
  exhausted: { name: 'Exhausted', meaning: 'It failed every attempt of the ladder.' },
  rejected: { name: 'Rejected', meaning: 'Its handler said that trying again cannot help.' },
  'outcome-unknown': {
    name: 'Outcome unknown',
    meaning: 'An attempt timed out or crashed, so what it did outside its transaction may have happened.',
  },
  unplayable: { name: 'Unplayable', meaning: 'It cannot be played as it stands, so it probably needs an edit.' },
  'hook-failed': { name: 'Hook failed', meaning: 'A hook failed while it was being moved.' },
  undeliverable: { name: 'Undeliverable', meaning: 'A handler sent it, and its destination refused it.' },
  imported: { name: 'Imported', meaning: 'It was taken over from another dead-letter queue.' },
  'id-conflict': { name: 'Id conflict', meaning: 'Another message has used its id, so it was not played.' },
  'out-of-order': {
    name: 'Out of order',
    meaning: 'It arrived after later messages of its conversation, and may have committed before.',
  },
} as const satisfies Record<DeathKind, { name: string; meaning: string }>;

export const keysOf = <Key extends string>(record: Record<Key, unknown>) => Object.keys(record) as Key[];

export const leftOutNote = (count: number): string =>
  `Left out: ${counted(count, 'message')} of kind “${KINDS['id-conflict'].name}” or “${KINDS['out-of-order'].name}”, which may repeat a commit. Check them, then select them or filter by their kind.`;

export const duration = (ms: number, unitCount = 2): string => prettyMs(ms, { unitCount, secondsDecimalDigits: 0 });

export const fullTime = (at: number): string =>
  new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

/** Only a `due` time can be in the future. Any other future time comes from clocks that disagree. */
export function relative(at: number, due = false): string {
  const ms = Date.now() - at;
  if ((due ? Math.abs(ms) : ms) < 1000) return due ? 'now' : 'just now';
  return ms > 0 ? `${duration(ms, 1)} ago` : `in ${duration(-ms, 1)}`;
}
