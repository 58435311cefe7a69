import type { Directory } from '../directory.ts';

/** One run of the tour. */
export interface Run {
  readonly tables: Directory['tables'];
  /** Makes a name unique to this run, so that what earlier runs left behind changes nothing. */
  named(name: string): string;
  /** Prints something that no event announces. */
  say(line: string): void;
}

/** Something that must become true. */
export interface Outcome {
  readonly subject: string;
  /** What it means when `observe` finds what is expected. */
  readonly meaning: string;
  readonly expected: unknown;
  observe(): Promise<unknown>;
}

export interface Chapter {
  readonly title: string;
  /** Sends the chapter's messages, acts out what else happens in it, and resolves without waiting for how the messages end. */
  begin(run: Run): Promise<Outcome[]>;
}
