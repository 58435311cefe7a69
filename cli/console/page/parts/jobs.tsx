import { useEffect, useState } from 'preact/hooks';
import type { Job } from '../../jobs.ts';
import { refresh, sendCommand, useQuery } from '../queries.ts';
import { counted, figure, leftOutNote } from '../words.ts';
import { Link } from './link.tsx';
import { Button } from './small.tsx';

const SUCCESS_SHOWN_MS = 8000;
const PROBLEMS_SHOWN = 100;

const VERBS = { replay: ['Replaying', 'Replayed'], discard: ['Discarding', 'Discarded'] } as const;

/** The progress of every replay and discard, whichever view or tab began it. */
export function JobTray() {
  const [busy, setBusy] = useState(false);
  const jobs = useQuery('jobs', {}, busy ? 300 : 3000).value ?? [];
  useEffect(() => setBusy(jobs.some(({ state }) => state !== 'over')), [jobs]);
  return (
    <section class="tray" aria-label="Commands" aria-live="polite">
      {jobs.map((job) => (
        <JobCard key={job.id} job={job} />
      ))}
    </section>
  );
}

function JobCard({ job: { id, application, verb, total, state, progress, report, error } }: { job: Job }) {
  const { done, skipped, failed } = progress;
  const over = state === 'over';
  const notes = report ? [...report.changed, ...report.problems] : [];
  const changed = report?.changed.length ?? 0;
  const troubled = failed > 0 || changed > 0 || error !== undefined;
  const flawless = over && !troubled && !report?.stopped && !report?.leftOut && done === total;
  // The error is ignored here, because `Shell` already reports a server that is unreachable.
  const tell = (name: 'stopJob' | 'dismissJob') => void sendCommand(name, { id }).catch(() => {});
  useEffect(() => (over ? refresh() : undefined), [over]);
  useEffect(() => {
    const timer = flawless ? setTimeout(() => tell('dismissJob'), SUCCESS_SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [flawless]);

  const [doing, did] = VERBS[verb];
  const tally = [
    `${figure(done)} of ${figure(total)}`,
    skipped > changed && `${figure(skipped - changed)} already dealt with`,
    changed > 0 && `${figure(changed)} changed and skipped`,
    failed > 0 && `${figure(failed)} failed`,
    report?.stopped === 'aborted' && 'stopped',
    report?.stopped === 'faults' && 'stopped after repeated faults',
    state === 'stopping' && 'stopping…',
  ];
  return (
    <article class={`job ${troubled ? 'bad' : flawless ? 'good' : 'busy'}`}>
      <header>
        <strong>
          {over ? `${did} ${counted(done, 'message')}` : `${doing} ${counted(total, 'message')}`} in {application}
        </strong>
        {state === 'running' && <Button onClick={() => tell('stopJob')}>Stop</Button>}
        {over && <Button icon="cross" variant="quiet" label="Dismiss" onClick={() => tell('dismissJob')} />}
      </header>
      <progress max={total} value={done + skipped + failed} aria-label={doing} />
      <p aria-live="off">{tally.filter(Boolean).join(' · ')}</p>
      {error && <p class="why">{error.message}</p>}
      {report?.leftOut ? <p>{leftOutNote(report.leftOut)}</p> : null}
      {notes.length > 0 && (
        <ul>
          {notes.slice(0, PROBLEMS_SHOWN).map(({ id, message }) => (
            <li key={id}>
              <Link to={{ app: application, message: id }}>{id}</Link> {message}
            </li>
          ))}
        </ul>
      )}
    </article>
  );
}
