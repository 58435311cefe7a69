import type { MessageOutcome, Operator, Seen } from '../../shared/operator/index.ts';

export type Outcome = MessageOutcome['outcome'];

export interface Outcomes {
  readonly counts: Partial<Record<Outcome, number>>;
  /** The first few, those that need attention first. */
  readonly named: readonly MessageOutcome[];
  /** No outcome can change any more. */
  readonly final: boolean;
}

const WORST_FIRST: readonly Outcome[] = [
  'dead',
  'retrying',
  'held',
  'paused',
  'unknown',
  'compensated',
  'discarded',
  'pending',
  'committed',
];
const NAMED = 100;
/** Bounds the cost of one poll. A larger replay is read in turns. */
const READS_PER_POLL = 1000;

const isFinal = ({ outcome }: MessageOutcome) => !['pending', 'retrying', 'held', 'paused'].includes(outcome);

/** The messages that one replay has taken. They are read only while a page asks what became of them. */
export class Replayed {
  readonly #outcomes = new Map<string, MessageOutcome>();
  /** The one that was read longest ago is first. */
  readonly #open = new Map<string, Seen>();

  add(message: Seen): void {
    this.#outcomes.set(message.id, { ...message, outcome: 'pending' });
    this.#open.set(message.id, message);
  }

  async outcomes(operator: Operator): Promise<Outcomes> {
    for (const read of await operator.outcomes([...this.#open.values()].slice(0, READS_PER_POLL))) {
      // Another tab's poll may have seen its end meanwhile.
      if (!this.#open.delete(read.id)) continue;
      this.#outcomes.set(read.id, read);
      if (!isFinal(read)) this.#open.set(read.id, read);
    }
    const all = [...this.#outcomes.values()];
    const groups = WORST_FIRST.map((outcome) => [outcome, all.filter((one) => one.outcome === outcome)] as const);
    return {
      counts: Object.fromEntries(groups.flatMap(([outcome, { length }]) => (length > 0 ? [[outcome, length]] : []))),
      named: groups.flatMap(([, group]) => group.slice(0, NAMED)).slice(0, NAMED),
      final: this.#open.size === 0,
    };
  }
}
