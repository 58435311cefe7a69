import type { MessageOutcome, Operator, Seen } from '../../shared/operator/index.ts';
import { OUTCOMES_WORST_FIRST } from '../words.ts';

export type Outcome = MessageOutcome['outcome'];

export interface Outcomes {
  readonly counts: Partial<Record<Outcome, number>>;
  /** The first few, those that need attention first. */
  readonly named: readonly MessageOutcome[];
  /** No outcome can change any more. */
  readonly final: boolean;
}

const NAMED = 100;
/** Bounds the cost of one poll. A larger replay is read over several polls. */
const READS_PER_POLL = 1000;

const isFinal = ({ outcome }: MessageOutcome) => !['pending', 'retrying', 'held', 'paused'].includes(outcome);

/** The messages that one replay has taken. They are read only while a page asks what became of them. */
export class Replayed {
  readonly #outcomes = new Map<string, MessageOutcome>();
  /** The one that was read longest ago is first. */
  readonly #unfinished = new Map<string, Seen>();

  add(message: Seen): void {
    this.#outcomes.set(message.id, { ...message, outcome: 'pending' });
    this.#unfinished.set(message.id, message);
  }

  async outcomes(operator: Operator): Promise<Outcomes> {
    for (const read of await operator.outcomes(this.#unfinished.values().take(READS_PER_POLL).toArray())) {
      // Another tab's poll may have seen its end meanwhile.
      if (!this.#unfinished.delete(read.id)) continue;
      this.#outcomes.set(read.id, read);
      if (!isFinal(read)) this.#unfinished.set(read.id, read);
    }
    const all = [...this.#outcomes.values()];
    const groups = OUTCOMES_WORST_FIRST.map(
      (outcome) => [outcome, all.filter((one) => one.outcome === outcome)] as const,
    );
    return {
      counts: Object.fromEntries(groups.flatMap(([outcome, { length }]) => (length > 0 ? [[outcome, length]] : []))),
      named: groups.flatMap(([, group]) => group.slice(0, NAMED)).slice(0, NAMED),
      final: this.#unfinished.size === 0,
    };
  }
}
