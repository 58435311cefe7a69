import type { MessageOutcome } from '../../shared/operator/index.ts';
import type { Exit } from '../exit.ts';
import { figure, OUTCOMES_WORST_FIRST } from '../words.ts';
import { errorText, indented } from './format.ts';
import { table } from './table.ts';

const WORDS: Readonly<Record<MessageOutcome['outcome'], string>> = {
  dead: 'died again',
  retrying: 'failed again, with attempts left',
  compensated: 'failed again, and compensated',
  held: 'held behind a failed message',
  paused: 'paused for its circuit',
  discarded: 'discarded meanwhile',
  unknown: 'no longer kept',
  pending: 'not played yet',
  committed: 'committed',
};

const SHOWN = 20;

export function describeOutcomes(outcomes: readonly MessageOutcome[]): string[] {
  const groups = OUTCOMES_WORST_FIRST.map((kind) => ({
    words: WORDS[kind],
    members: outcomes.filter(({ outcome }) => outcome === kind),
  })).filter(({ members }) => members.length > 0);
  const rows = groups
    .flatMap(({ words, members }) => members.slice(0, SHOWN).map(({ id, error }) => [id, words, errorText(error)]))
    .slice(0, SHOWN);
  if (rows.length === 0) return [];
  const more = outcomes.length > SHOWN ? [`and ${figure(outcomes.length - SHOWN)} more. --json names them all.`] : [];
  return [
    `${groups.map(({ words, members }) => `${figure(members.length)} ${words}`).join('; ')}:`,
    ...[...table([], rows), ...more].flatMap(indented),
  ];
}

export function exitFor(outcomes: readonly MessageOutcome[]): Exit {
  const others = outcomes.filter(({ outcome }) => outcome !== 'committed');
  if (others.length === 0) return 'ok';
  return others.every(({ outcome }) => outcome === 'pending' || outcome === 'paused') ? 'pending' : 'failed-again';
}
