import { checkNewStep, resultAsJson, stepOf } from '../../core/lifecycle/steps.ts';
import { InvalidInputError, UnplayableError } from '../../core/model/errors.ts';
import { parsed } from '../../core/model/json.ts';
import { reasonFor } from '../../core/model/reason.ts';
import { quoted } from '../calls.ts';
import type { MessageRun } from '../message-run.ts';
import type { Interrupt } from './interruption.ts';
import type { Waits } from './waits.ts';

/** Runs one attempt's calls of `tx.once`, and stores that each has started and what it returned. */
export class Steps {
  readonly #run: MessageRun;
  readonly #waits: Waits;
  readonly #interrupt: Interrupt;
  readonly #used = new Set<string>();
  readonly #running: Promise<unknown>[] = [];
  /** Steps may run side by side, and each write must see the one before. */
  #lastWrite: Promise<unknown> = Promise.resolve();

  constructor(run: MessageRun, waits: Waits, interrupt: Interrupt) {
    this.#waits = waits;
    this.#run = run;
    this.#interrupt = interrupt;
  }

  once(name: string, work: () => unknown): Promise<unknown> {
    const step = this.#once(name, work);
    this.#running.push(step);
    return step;
  }

  /** A step may outlast the handler, as when one beside it throws. The next attempt must not start it meanwhile. */
  async finished(): Promise<void> {
    while (this.#running.length > 0) await Promise.allSettled(this.#running.splice(0));
  }

  async #once(name: string, work: () => unknown): Promise<unknown> {
    const run = this.#run;
    checkNewStep(run.record, name);
    if (this.#used.has(name)) {
      throw new InvalidInputError(
        `This attempt already has a step named ${quoted(name)}, and a second would be skipped. Give each its own name.`,
      );
    }
    this.#used.add(name);
    if (!stepOf(run.record, name)?.done && !(await this.#write(() => run.startStep(name))))
      throw this.#interrupt({ type: 'overtaken' });
    // Starting it may have shown that an attempt which timed out has finished it since.
    const stored = stepOf(run.record, name);
    if (stored?.done) return parsed(stored.result);

    const value = await work();

    let result: string | undefined;
    let unstorable: unknown;
    try {
      result = resultAsJson(run.record, name, value);
    } catch (error) {
      unstorable = error;
    }
    await this.#write(() => run.finishStep({ name, done: true, result }));
    if (unstorable === undefined) return parsed(result);
    const { message } = reasonFor(unstorable);
    const error = new UnplayableError(`${message} The step has run, and gives undefined if this message is replayed.`);
    throw this.#interrupt({ type: 'unplayable', error });
  }

  #write<T>(write: () => Promise<T>): Promise<T> {
    const written = this.#waits.for(this.#lastWrite.then(write));
    this.#lastWrite = written.catch(() => undefined);
    return written.catch((error: unknown) => Promise.reject(this.#interrupt({ type: 'fault', error })));
  }
}
