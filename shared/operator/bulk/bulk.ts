import { allFinished } from '../../engine/all-finished.ts';
import { KeyedMutex } from '../../engine/keyed-mutex.ts';
import type { Clock } from '../../ports.ts';
import type { CommandResult } from '../commands/result.ts';
import { ChangedError } from '../commands/seen.ts';
import { UnknownMessageError } from '../errors.ts';
import { explain } from '../explain.ts';
import { checkCount } from '../input.ts';
import type { SearchOptions } from '../queries/search.ts';
import { pacer } from './pace.ts';
import { type Progress, type Report, ReportBuilder } from './report.ts';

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

/** The work on one message in a bulk verb. */
export interface Task {
  readonly id: string;
  readonly conversation?: string | undefined;
}

type Work<T> = (task: T) => Promise<CommandResult>;

/** Stop after this many. A missing grant or an outage fails every message, each after seconds of retries. */
const MAX_FAULTS_IN_A_ROW = 25;

/** Works through any number of messages in constant memory. Many run at once, but only one per conversation. */
export class Bulk {
  readonly batchSize: number;
  readonly #options: BulkOptions;
  readonly #pace: () => Promise<void>;
  readonly #results: ReportBuilder;
  readonly #mutex = new KeyedMutex<boolean>();
  /** The later messages of these conversations are not started, since they would overtake one that met a fault. */
  readonly #blocked = new Set<string>();
  #taken = 0;
  #faultsInARow = 0;
  #stopped: Report['stopped'];

  constructor(clock: Clock, options: BulkOptions) {
    const { limit, rate, batchSize = 250, signal } = options;
    checkCount('The limit', limit);
    checkCount('The batch size', batchSize);
    this.batchSize = batchSize;
    this.#options = options;
    this.#results = new ReportBuilder(options.onProgress);
    this.#pace = pacer(clock, rate, batchSize, signal);
  }

  /** False once the limit is reached or the run has stopped. */
  get isOpen(): boolean {
    return this.#taken !== this.#options.limit && this.#isRunning();
  }

  get report(): Report {
    return { ...this.#results.report, dryRun: this.#options.dryRun ?? false, stopped: this.#stopped };
  }

  async run<T extends Task>(tasks: AsyncIterable<T>, work: Work<T>): Promise<Report> {
    const iterator = tasks[Symbol.asyncIterator]();
    const worker = async () => {
      while (this.isOpen) {
        const next = await iterator.next();
        // A search ends early when it is aborted, and the report must say so.
        if (!this.isOpen || next.done) return;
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
    if (!this.isOpen) return Promise.resolve(false);
    this.#taken++;
    return this.#mutex.run(task.conversation, () => this.#perform(task, work));
  }

  /** For a command on a single message. A refusal or a fault is thrown, and not reported. */
  async takeOnly<T extends Task>(task: T, work: Work<T>): Promise<void> {
    if (!this.isOpen) return;
    try {
      this.#results.addResult(task.id, await work(task));
    } catch (error) {
      if (!(error instanceof ChangedError)) throw error;
      this.#results.addChanged({ id: task.id, message: error.message });
    }
  }

  async #perform<T extends Task>(task: T, work: Work<T>): Promise<boolean> {
    await this.#pace();
    if (!this.#isRunning()) return false;
    const { id, conversation } = task;
    if (conversation !== undefined && this.#blocked.has(conversation)) {
      this.#results.addProblem({ id, code: 'refused', message: 'An earlier message of its conversation met a fault.' });
      return false;
    }
    let outcome: CommandResult;
    try {
      outcome = await work(task);
    } catch (error) {
      return this.#reportError(task, error);
    }
    // A command that is still finishing is stored, so it blocks no conversation.
    if (outcome.result === 'finishing') this.#noteFault({ id });
    else this.#faultsInARow = 0;
    this.#results.addResult(id, outcome);
    return true;
  }

  #reportError(task: Task, error: unknown): boolean {
    const { id } = task;
    if (error instanceof ChangedError) {
      this.#results.addChanged({ id, message: error.message });
      return true;
    }
    const explanation = explain(error);
    if (explanation.code !== 'refused' && !(error instanceof UnknownMessageError)) this.#noteFault(task);
    this.#results.addProblem({ id, ...explanation });
    return false;
  }

  #noteFault({ conversation }: Task): void {
    if (conversation !== undefined) this.#blocked.add(conversation);
    if (++this.#faultsInARow >= MAX_FAULTS_IN_A_ROW) this.#stopped ??= 'faults';
  }

  #isRunning(): boolean {
    if (this.#options.signal?.aborted) this.#stopped ??= 'aborted';
    return this.#stopped === undefined;
  }
}
