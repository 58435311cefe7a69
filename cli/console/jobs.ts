import { randomUUID } from 'node:crypto';
import {
  type CommandReport,
  type Explanation,
  explain,
  type MoveOptions,
  type Operator,
  type Progress,
} from '../../shared/operator/index.ts';
import { type Outcomes, Replayed } from './replayed.ts';

/** A replay or a discard. A gradual one may take hours, so it belongs to the server and outlives a closed tab. */
export interface Job {
  readonly id: string;
  readonly application: string;
  readonly verb: 'replay' | 'discard';
  /** How many messages were confirmed. */
  readonly total: number;
  state: 'running' | 'stopping' | 'over';
  progress: Progress;
  report?: Omit<CommandReport, 'taken'>;
  /** The error that ended the job, if it has no report. */
  error?: Explanation;
}

type Work = (options: Pick<MoveOptions, 'signal' | 'onProgress' | 'onTaken'>) => Promise<CommandReport>;

export class Jobs {
  readonly #entries = new Map<
    string,
    { job: Job; controller: AbortController; replayed: Replayed; over: Promise<void> }
  >();

  list(): Job[] {
    return [...this.#entries.values()].map(({ job }) => job);
  }

  start(about: Pick<Job, 'application' | 'verb' | 'total'>, work: Work): Job {
    const job: Job = { ...about, id: randomUUID(), state: 'running', progress: { done: 0, skipped: 0, failed: 0 } };
    const controller = new AbortController();
    const replayed = new Replayed();
    this.#entries.set(job.id, { job, controller, replayed, over: run(job, work, replayed, controller.signal) });
    return job;
  }

  /** What has become of the messages that a job has replayed. Another tab may have dismissed it. */
  async outcomes(id: string, operatorOf: (application: string) => Operator): Promise<Outcomes | null> {
    const entry = this.#entries.get(id);
    return entry ? entry.replayed.outcomes(operatorOf(entry.job.application)) : null;
  }

  /** What is under way finishes, and no more is started. */
  stop(id: string): void {
    const entry = this.#entries.get(id);
    if (entry?.job.state !== 'running') return;
    entry.job.state = 'stopping';
    entry.controller.abort();
  }

  /** Removes a finished job from the list. */
  dismiss(id: string): void {
    if (this.#entries.get(id)?.job.state === 'over') this.#entries.delete(id);
  }

  /** Stops every job, and resolves to those that had not finished. */
  async stopAll(): Promise<Job[]> {
    const unfinished = [...this.#entries.values()].filter(({ job }) => job.state !== 'over');
    for (const { job } of unfinished) this.stop(job.id);
    await Promise.all(unfinished.map(({ over }) => over));
    return unfinished.map(({ job }) => job);
  }
}

async function run(job: Job, work: Work, replayed: Replayed, signal: AbortSignal): Promise<void> {
  try {
    const { taken: _, ...report } = await work({
      signal,
      onProgress: (progress) => Object.assign(job, { progress }),
      onTaken: (message) => replayed.add(message),
    });
    job.report = report;
  } catch (error) {
    job.error = explain(error);
  }
  job.state = 'over';
}
