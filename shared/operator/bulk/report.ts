import { type CommandResult, hasChanged } from '../commands/result.ts';
import type { Explanation } from '../explain.ts';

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

/** How many messages each list of a report names, so that its size does not grow with the command's. */
export const MAX_LISTED = 1000;

export function addIfRoom<T>(list: T[], entry: T): void {
  if (list.length < MAX_LISTED) list.push(entry);
}

/** Collects what became of each message of a bulk verb. */
export class ReportBuilder {
  readonly #counts = { done: 0, skipped: 0, failed: 0 };
  readonly #problems: Problem[] = [];
  readonly #changed: Change[] = [];
  readonly #already: Change[] = [];
  readonly #onProgress: ((progress: Progress) => void) | undefined;
  #finishing = 0;
  #finishingFault: string | undefined;

  constructor(onProgress: ((progress: Progress) => void) | undefined) {
    this.#onProgress = onProgress;
  }

  get report(): Omit<Report, 'dryRun' | 'stopped'> {
    return {
      ...this.#counts,
      problems: this.#problems,
      changed: this.#changed,
      already: this.#already,
      finishing: this.#finishing,
      finishingFault: this.#finishingFault,
    };
  }

  addResult(id: string, outcome: CommandResult): void {
    const { result, message } = outcome;
    if (result === 'finishing') {
      this.#finishing++;
      this.#finishingFault = message;
    }
    if (result === 'already' && message) addIfRoom(this.#already, { id, message });
    this.#count(hasChanged(outcome) ? 'done' : 'skipped');
  }

  addChanged(change: Change): void {
    addIfRoom(this.#changed, change);
    this.#count('skipped');
  }

  addProblem(problem: Problem): void {
    addIfRoom(this.#problems, problem);
    this.#count('failed');
  }

  #count(outcome: keyof Progress): void {
    this.#counts[outcome]++;
    this.#onProgress?.({ ...this.#counts });
  }
}
