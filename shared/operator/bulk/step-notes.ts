import type { MessageItem, OnceStep } from '../../core/model/items.ts';
import { addIfRoom, type Change } from './report.ts';

const namesOf = (steps: readonly OnceStep[]) => steps.map(({ name }) => JSON.stringify(name)).join(', ');

/** What the next attempt will do about a message's `tx.once` steps. It is empty if there are none. */
export function describeSteps(message: MessageItem | undefined): string {
  const steps = message?.type === 'record' ? (message.steps ?? []) : [];
  const [finished, started] = [steps.filter(({ done }) => done), steps.filter(({ done }) => !done)];
  return [
    ...(finished.length > 0 ? [`Kept, and not run again: ${namesOf(finished)}.`] : []),
    ...(started.length > 0 ? [`Started and never finished, so run again: ${namesOf(started)}.`] : []),
  ].join(' ');
}

export interface StepsReport {
  /** How many of the messages that were taken have `tx.once` steps. */
  readonly withSteps: number;
  /** The first 1,000 of those, each with the steps that it keeps and those that run again. */
  readonly steps: readonly Change[];
}

/** Collects what a bulk command has to say about steps. */
export class StepNotes {
  #count = 0;
  readonly #notes: Change[] = [];

  add(item: MessageItem | undefined): void {
    const message = describeSteps(item);
    if (!item || !message) return;
    this.#count++;
    addIfRoom(this.#notes, { id: item.id, message });
  }

  get report(): StepsReport {
    return { withSteps: this.#count, steps: this.#notes };
  }
}
