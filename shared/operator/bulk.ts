import { allFinished } from '../engine/all-finished.ts';
import { KeyedMutex } from '../engine/keyed-mutex.ts';
import type { Clock } from '../ports.ts';
import { type Explanation, explain } from './explain.ts';
import { checkCount, pacer } from './pace.ts';
import { type CommandResult, hasChanged } from './result.ts';
import type { SearchOptions } from './search.ts';
import { ChangedError } from './seen.ts';

export interface BulkOptions extends SearchOptions {
  /** The most messages to take. */
  readonly limit?: number | undefined;
  /** The most messages a second. */
  readonly rate?: number | undefined;
  /**
   * How many messages are under way at once. They share calls to AWS.
   * @default 250
   */
  readonly batchSize?: number | undefined;
  /** Reads and decides, but changes nothing. */
  readonly dryRun?: boolean | undefined;
  /** Called after each message. */
  readonly onProgress?: ((progress: Progress) => void) | undefined;
  /** Lets what is under way finish, and starts no more. The verb then resolves to its report. */
  readonly signal?: AbortSignal | undefined;
}

export interface Progress {
  /** Messages that were changed as asked. In a dry run, those that would have been. */
  readonly done: number;
  /** Messages that needed no change, usually because somebody else or an earlier run had dealt with them. */
  readonly skipped: number;
  /** Messages for which the command was refused, or a call to AWS failed. */
  readonly failed: number;
}

export interface Problem extends Explanation {
  readonly id: string;
}

export type Change = Pick<Problem, 'id' | 'message'>;

export interface Report extends Progress {
  readonly dryRun: boolean;
  /** Why each failed message failed. Only the first 1,000 are listed. */
  readonly problems: readonly Problem[];
  /**
   * Messages that were skipped because they changed after the caller saw them, with who changed them and why. Only the
   * first 1,000 are listed.
   */
  readonly changed: readonly Change[];
  /** Skipped messages that were already as asked, with who had done that. Only the first 1,000 are listed. */
  readonly already: readonly Change[];
  /** How many of `done` are stored, but met a fault afterwards. The supervisor finishes those within minutes. */
  readonly finishing: number;
  /** The last of those faults, in words. */
  readonly finishingFault: string | undefined;
  /** Why the verb stopped early, if it did. Run it again to carry on. */
  readonly stopped: 'aborted' | 'faults' | undefined;
}

/** The work on one message in a bulk verb. */
export interface Task {
  readonly id: string;
  readonly conversation?: string | undefined;
}

/** A plain false means that there was nothing to do. */
type Work<T> = (task: T) => Promise<CommandResult | boolean>;

export const MAX_PROBLEMS = 1000;
/** Stop after this many. A missing grant or an outage fails every message, each after seconds of retries. */
const FAULTS_IN_A_ROW = 25;

/** Works through any number of messages in constant memory. Many run at once, but only one per conversation. */
export class Bulk {
  readonly batchSize: number;
  readonly #options: BulkOptions;
  readonly #gate: () => Promise<void>;
  readonly #counts = { done: 0, skipped: 0, failed: 0 };
  readonly #problems: Problem[] = [];
  readonly #changed: Change[] = [];
  readonly #mutex = new KeyedMutex<boolean>();
  readonly #blocked = new Set<string>();
  readonly #already: Change[] = [];
  #finishing = 0;
  #finishingFault: string | undefined;
  #taken = 0;
  #faults = 0;
  #stopped: Report['stopped'];

  constructor(clock: Clock, options: BulkOptions) {
    const { limit, rate, batchSize = 250, signal } = options;
    checkCount('The limit', limit);
    checkCount('The batch size', batchSize);
    this.batchSize = batchSize;
    this.#options = options;
    this.#gate = pacer(clock, rate, batchSize, signal);
  }

  /** False once the limit is reached or the run has stopped. */
  get open(): boolean {
    return this.#taken !== this.#options.limit && this.#running();
  }

  get report(): Report {
    return {
      ...this.#counts,
      dryRun: this.#options.dryRun ?? false,
      problems: this.#problems,
      changed: this.#changed,
      already: this.#already,
      finishing: this.#finishing,
      finishingFault: this.#finishingFault,
      stopped: this.#stopped,
    };
  }

  async run<T extends Task>(tasks: AsyncIterable<T>, work: Work<T>): Promise<Report> {
    const iterator = tasks[Symbol.asyncIterator]();
    const worker = async () => {
      while (this.open) {
        const next = await iterator.next();
        // A search ends early when it is aborted, and the report must say so.
        if (!this.open || next.done) return;
        await this.take(next.value, work);
      }
    };
    // Not p-map, which keeps a result for every task.
    await allFinished(Array.from({ length: this.batchSize }, worker));
    await iterator.return?.();
    return this.report;
  }

  /** Resolves to whether the task has been dealt with, as opposed to failed or never started. */
  take<T extends Task>(task: T, work: Work<T>): Promise<boolean> {
    if (!this.open) return Promise.resolve(false);
    this.#taken++;
    return this.#mutex.run(task.conversation, () => this.#perform(task, work));
  }

  async #perform<T extends Task>(task: T, work: Work<T>): Promise<boolean> {
    await this.#gate();
    if (!this.#running()) return false;
    const { id, conversation } = task;
    if (conversation !== undefined && this.#blocked.has(conversation)) {
      return this.#fail({ id, code: 'refused', message: 'An earlier message of its conversation met a fault.' });
    }
    let outcome: CommandResult | boolean;
    try {
      outcome = await work(task);
    } catch (error) {
      if (error instanceof ChangedError) {
        if (this.#changed.length < MAX_PROBLEMS) this.#changed.push({ id, message: error.message });
        this.#count('skipped');
        return true;
      }
      const explanation = explain(error);
      if (explanation.code !== 'refused' && !(error instanceof Error && error.name === 'UnknownMessageError')) {
        this.#noteFault(task);
      }
      return this.#fail({ id, ...explanation });
    }
    const { result, message } = typeof outcome === 'boolean' ? ({} as Partial<CommandResult>) : outcome;
    if (result === 'finishing') {
      this.#finishing++;
      this.#finishingFault = message;
      this.#noteFault({ id });
    } else {
      this.#faults = 0;
    }
    if (result === 'already' && message && this.#already.length < MAX_PROBLEMS) this.#already.push({ id, message });
    this.#count((typeof outcome === 'boolean' ? outcome : hasChanged(outcome)) ? 'done' : 'skipped');
    return true;
  }

  #noteFault({ conversation }: Task): void {
    if (conversation !== undefined) this.#blocked.add(conversation);
    if (++this.#faults >= FAULTS_IN_A_ROW) this.#stopped ??= 'faults';
  }

  #fail(problem: Problem): false {
    if (this.#problems.length < MAX_PROBLEMS) this.#problems.push(problem);
    this.#count('failed');
    return false;
  }

  #count(outcome: keyof Progress): void {
    this.#counts[outcome]++;
    this.#options.onProgress?.({ ...this.#counts });
  }

  #running(): boolean {
    if (this.#options.signal?.aborted) this.#stopped ??= 'aborted';
    return this.#stopped === undefined;
  }
}
