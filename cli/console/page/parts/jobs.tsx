import { useEffect, useState } from 'preact/hooks';
import { counted, figure } from '../../../words.ts';
import type { Job } from '../../jobs.ts';
import { refresh, sendCommand, useQuery, useStatus } from '../queries.ts';
import { leftOutNote } from '../words.ts';
import { Button, type Parent, type Tone } from './basics.tsx';
import { Explained } from './errors.tsx';
import { Link } from './link.tsx';
import { OutcomeList, toneOf, useOutcomes } from './outcomes.tsx';
import { mayBeStored, RESULTS, type Result, ResultCards, SUCCESS_SHOWN_MS } from './results.tsx';

const PROBLEMS_SHOWN = 100;

const VERBS = {
  replay: { doing: 'Replaying', did: 'Replayed', waits: 'they wait' },
  discard: { doing: 'Discarding', did: 'Discarded', waits: 'any later messages of their conversations wait' },
} as const;

/** The progress of every replay and discard, whichever view or tab began it, and this tab's other results. */
export function JobTray() {
  const [busy, setBusy] = useState(false);
  const jobs = useQuery('jobs', {}, busy ? 300 : 3000).value ?? [];
  useEffect(() => setBusy(jobs.some(({ state }) => state !== 'over')), [jobs]);
  return (
    <section class="tray" aria-label="Commands" aria-live="polite">
      <ResultCards />
      {jobs
        .toReversed()
        .map((job) =>
          job.verb === 'replay' ? (
            <ReplayCard key={job.id} job={job} />
          ) : (
            <JobCard key={job.id} job={job} tone="good" />
          ),
        )}
    </section>
  );
}

function ReplayCard({ job }: { job: Job }) {
  const outcomes = useOutcomes(job);
  return (
    <JobCard job={job} tone={toneOf(outcomes)}>
      {outcomes && <OutcomeList application={job.application} outcomes={outcomes} />}
    </JobCard>
  );
}

function resultOf({ progress: { done, skipped }, report, error }: Job): Result['result'] {
  if (done > 0) return report?.finishing ? 'finishing' : 'done';
  const faults = error ? [error] : (report?.problems ?? []);
  if (faults.some(({ code }) => mayBeStored(code))) return 'unconfirmed';
  return faults.length === 0 && skipped > 0 && report?.changed.length === 0 ? 'already' : 'not-done';
}

function titleOf(job: Job): string {
  const { application, verb, total, state, progress } = job;
  const { doing, did } = VERBS[verb];
  if (state !== 'over') return `${doing} ${counted(total, 'message')} in ${application}`;
  const result = resultOf(job);
  if (result !== 'done') {
    return `${RESULTS[result].title}: the ${verb} of ${counted(progress.done || total, 'message')} in ${application}`;
  }
  return `${did} ${progress.done < total ? `${figure(progress.done)} of ` : ''}${counted(Math.max(total, progress.done), 'message')} in ${application}`;
}

/** `tone` is the card's once the job itself has gone well. */
function JobCard({ job, tone: afterwards, children }: Parent & { job: Job; tone: Tone }) {
  const { id, application, verb, total, state, progress, report, error } = job;
  const { done, skipped, failed } = progress;
  const over = state === 'over';
  const notes = report ? [...report.problems, ...report.changed, ...report.already, ...(report.steps ?? [])] : [];
  const changed = report?.changed.length ?? 0;
  const isPartial = over && (done < total || report?.finishing || report?.leftOut || report?.stopped);
  const isBad = afterwards === 'bad' || failed > 0 || error !== undefined;
  const tone = isBad ? 'bad' : isPartial ? 'warn' : over ? afterwards : 'busy';
  const needsNoAttention = tone === 'good' && !report?.queueOff && !report?.withSteps;
  // The error is ignored here, because `Shell` already reports a server that is unreachable.
  const send = (name: 'stopJob' | 'dismissJob') => void sendCommand(name, { id }).catch(() => {});
  useEffect(() => (over ? refresh() : undefined), [over]);
  useEffect(() => {
    const timer = needsNoAttention ? setTimeout(() => send('dismissJob'), SUCCESS_SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [needsNoAttention]);

  const tally = [
    !over && `${figure(done)} of ${figure(total)}`,
    skipped > changed && `${figure(skipped - changed)} already dealt with`,
    changed > 0 && `${figure(changed)} changed and skipped`,
    failed > 0 && `${figure(failed)} failed`,
    report?.stopped === 'aborted' && 'stopped',
    report?.stopped === 'faults' && 'stopped after repeated faults',
    state === 'stopping' && 'stopping…',
  ].filter(Boolean);
  return (
    <article class={`job ${tone}`}>
      <header>
        <strong>{titleOf(job)}</strong>
        {state === 'running' && <Button onClick={() => send('stopJob')}>Stop</Button>}
        {over && <Button icon="cross" variant="quiet" label="Dismiss" onClick={() => send('dismissJob')} />}
      </header>
      {!over && <progress max={total} value={done + skipped + failed} aria-label={VERBS[verb].doing} />}
      {tally.length > 0 && <p aria-live="off">{tally.join(' · ')}</p>}
      {error && (
        <div class="why">
          <Explained error={error} />
        </div>
      )}
      {report?.finishing ? (
        <p>
          AWS failed after {figure(report.finishing)} had been stored. The supervisor will finish the {verb} within
          minutes, so there is no need to repeat it.
        </p>
      ) : null}
      {report?.queueOff && done > 0 && <WaitsForQueue job={job} />}
      {report?.leftOut ? <p>{leftOutNote(report.leftOut)}</p> : null}
      {notes.length > 0 && (
        <ul>
          {notes.slice(0, PROBLEMS_SHOWN).map((note) => (
            <li key={note.id}>
              <Link class="mono" to={{ app: application, message: note.id }}>
                {note.id}
              </Link>{' '}
              <Explained error={note} />
            </li>
          ))}
        </ul>
      )}
      {children}
    </article>
  );
}

const WaitsForQueue = ({ job: { application, verb } }: { job: Job }) =>
  useStatus(application, 4000).value?.on ? null : (
    <p>The queue is off, so {VERBS[verb].waits} until it is turned on.</p>
  );
