import { useEffect, useState } from 'preact/hooks';
import { describeError } from '../../../../shared/operator/browser.ts';
import { figure, OUTCOMES_WORST_FIRST } from '../../../words.ts';
import type { Job } from '../../jobs.ts';
import type { Outcome, Outcomes } from '../../replayed.ts';
import { refresh, useQuery } from '../queries.ts';
import type { Tone } from './basics.tsx';
import { Link } from './link.tsx';

const OUTCOMES = {
  dead: { tone: 'bad', text: 'died again' },
  retrying: { tone: 'bad', text: 'failed again, retrying' },
  held: { tone: 'warn', text: 'held behind a failed message' },
  paused: { tone: 'warn', text: 'paused for its circuit' },
  unknown: { tone: 'warn', text: 'no longer kept' },
  compensated: { tone: 'warn', text: 'compensated' },
  discarded: { tone: 'warn', text: 'discarded' },
  pending: { tone: 'busy', text: 'not played yet' },
  committed: { tone: 'good', text: 'committed' },
} as const satisfies Record<Outcome, { tone: Tone; text: string }>;

/** Follows a replay's messages until each has ended. Those on the ladder may take minutes, so they are read less often. */
export function useOutcomes({ id, state, report }: Job): Outcomes | undefined {
  const [last, setLast] = useState<{ outcomes: Outcomes; complete: boolean }>();
  const complete = state === 'over';
  const isFinal = last?.complete && last.outcomes.final;
  const isSoon = !last?.complete || (last.outcomes.counts.pending && !report?.queueOff);
  // What was read while the job was running lacks its later messages, so that is a different query.
  const { value } = useQuery('outcomes', { id, complete }, isFinal ? 'after-commands' : isSoon ? 1000 : 4000);
  useEffect(() => (value ? setLast({ outcomes: value, complete }) : undefined), [value]);
  useEffect(() => (isFinal ? refresh() : undefined), [isFinal]);
  return last && { ...last.outcomes, final: isFinal === true };
}

/** The tone of the worst outcome. It is good only once all have committed. */
export function toneOf(outcomes: Outcomes | undefined): Tone {
  const tone = OUTCOMES[outcomes?.named[0]?.outcome ?? 'pending'].tone;
  return tone === 'good' && !outcomes?.final ? 'busy' : tone;
}

export function OutcomeList({ application, outcomes }: { application: string; outcomes: Outcomes }) {
  const { counts, named } = outcomes;
  if (named.length === 0) return null;
  const tally = OUTCOMES_WORST_FIRST.flatMap((one) =>
    counts[one] ? `${figure(counts[one])} ${OUTCOMES[one].text}` : [],
  );
  const unnamed = Object.values(counts).reduce((sum, count) => sum + count, -named.length);
  return (
    <>
      <b>{tally.join(' · ')}</b>
      <ul aria-live="off">
        {named.map(({ id, outcome, error }) => (
          <li key={id}>
            <Link class="mono" to={{ app: application, message: id }}>
              {id}
            </Link>{' '}
            <span class={`badge ${OUTCOMES[outcome].tone}`}>{OUTCOMES[outcome].text}</span>{' '}
            {error && describeError(error)}
          </li>
        ))}
        {unnamed > 0 && <li>and {figure(unnamed)} more</li>}
      </ul>
    </>
  );
}
