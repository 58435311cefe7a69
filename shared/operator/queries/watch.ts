import { wakeAt } from '../../core/lifecycle/record.ts';
import type { HistoryEntry, MessageItem } from '../../core/model/items.ts';
import { MINUTE, SECOND } from '../../core/model/settings.ts';
import { MASTER_COPY } from '../../core/retry/queue-switch.ts';
import { keys } from '../../core/table/keys.ts';
import type { MessageSummary } from '../../core/table/status-index.ts';
import type { Engine } from '../../engine/engine.ts';
import { UnitOfWork } from '../../engine/unit-of-work.ts';
import { pause } from '../pause.ts';
import { type ListedStatus, mayCommitFrom, WATCHED_STATUSES } from '../rules/statuses.ts';
import { type MessageEntry, walkMessages } from './walk.ts';

/** An entry in a message's history, or the queue being turned on or off. */
export type Happening =
  | (HistoryEntry & {
      readonly id: string;
      readonly component?: string | undefined;
      readonly conversation?: string | undefined;
    })
  | {
      readonly type: 'queue-enabled' | 'queue-disabled';
      readonly at: number;
      readonly by: string;
      readonly reason?: string | undefined;
    };

export interface WatchOptions {
  /** @default now */
  readonly since?: number | undefined;
  /** @default 1000 */
  readonly intervalMs?: number | undefined;
  /** Ends the watch. */
  readonly signal?: AbortSignal | undefined;
}

/**
 * The status index is sorted by send time, not by time of change. So each poll reads this many of the newest entries,
 * and the next slice of the older ones.
 */
const SLICE = 1000;

/** When a message's item was last read. */
interface Reading {
  /** Its summary in the status index at that time. */
  readonly signature: string;
  /** When to read it again, even though that has not changed. */
  readonly againAt: number;
}

/** How much of a message's history has been reported. */
interface Position {
  readonly at: number;
  /** How many entries were reported, counted from the first whose time is not before `at`. */
  readonly reportedSinceAt: number;
  readonly component: string | undefined;
}

/**
 * Polls the table, so it needs no rule or queue of its own. It misses a message that fails and commits between two
 * polls.
 */
export async function* watch(engine: Engine, options: WatchOptions): AsyncGenerator<Happening> {
  const { clock } = engine.ports;
  const { since = clock.now(), intervalMs = SECOND, signal } = options;
  const watcher = new Watcher(engine, since);
  while (!signal?.aborted) {
    yield* await watcher.poll();
    await pause(clock, intervalMs, signal);
  }
}

class Watcher {
  readonly #engine: Engine;
  readonly #since: number;
  readonly #positions = new Map<string, Position>();
  readonly #readings = new Map<string, Reading>();
  readonly #cursors = new Map<ListedStatus, string | undefined>();
  /**
   * A committed message leaves the status index. So a commit is noticed when an id is missing from a full pass over the
   * status that it had.
   */
  readonly #passes = new Map<ListedStatus, { before: Set<string>; now: Set<string> }>();
  #switchAt: number | undefined;

  constructor(engine: Engine, since: number) {
    this.#engine = engine;
    this.#since = since;
  }

  async poll(): Promise<Happening[]> {
    const now = this.#engine.ports.clock.now();
    const toRead = new Map<string, string | undefined>();
    const lists = await Promise.all(
      WATCHED_STATUSES.map(async (status) => [status, await this.#read(status)] as const),
    );
    for (const [status, summaries] of lists) {
      for (const id of this.#goneFrom(status, summaries)) if (!toRead.has(id)) toRead.set(id, undefined);
      for (const summary of summaries)
        if (this.#mayHaveChanged(summary, now)) toRead.set(summary.id, signatureOf(summary));
    }

    const unit = new UnitOfWork(this.#engine);
    await unit.load([keys.switch(MASTER_COPY), ...[...toRead.keys()].map(keys.message)]);
    for (const [id, signature] of toRead) {
      if (signature === undefined) this.#readings.delete(id);
      else this.#readings.set(id, { signature, againAt: nextReadOf(unit.message(id), now) });
    }
    const happenings = [...toRead.keys()].flatMap((id) => this.#unreportedOf(unit.message(id)));
    const { on, changed } = unit.queueSwitch();
    if (changed && changed.at >= this.#since && changed.at !== this.#switchAt) {
      happenings.push({
        type: on ? 'queue-enabled' : 'queue-disabled',
        at: changed.at,
        by: changed.by,
        reason: changed.reason,
      });
      this.#switchAt = changed.at;
    }
    return happenings.sort((a, b) => a.at - b.at);
  }

  #mayHaveChanged(summary: MessageSummary, now: number): boolean {
    const reading = this.#readings.get(summary.id);
    // A waiting message's summary does not show the attempts that it has made on its rung.
    if (!reading) return summary.status === 'waiting' || summary.lastAt >= this.#since;
    return reading.signature !== signatureOf(summary) || now >= reading.againAt;
  }

  #goneFrom(status: ListedStatus, summaries: readonly MessageSummary[]): string[] {
    if (!mayCommitFrom(status)) return [];
    const { before, now } = this.#passes.get(status) ?? { before: new Set<string>(), now: new Set<string>() };
    for (const { id } of summaries) now.add(id);
    const isComplete = this.#cursors.get(status) === undefined;
    this.#passes.set(status, isComplete ? { before: now, now: new Set() } : { before, now });
    return isComplete ? [...before].filter((id) => !now.has(id)) : [];
  }

  async #read(status: ListedStatus): Promise<MessageSummary[]> {
    const newest = await this.#slice(status, undefined);
    const after = newest.cursor && (this.#cursors.get(status) ?? newest.cursor);
    const older = after ? await this.#slice(status, after) : undefined;
    this.#cursors.set(status, older?.cursor);
    return [...newest.entries, ...(older?.entries ?? [])].map(({ summary }) => summary);
  }

  async #slice(status: ListedStatus, after: string | undefined) {
    const { ports } = this.#engine;
    const expected = Math.ceil((1.5 * SLICE) / ports.settings.indexShards);
    let entries: MessageEntry[] = [];
    for await (const run of walkMessages(ports, [status], { after, newestFirst: true, expected })) {
      entries = entries.concat(run);
      if (entries.length >= SLICE) return { entries, cursor: entries.at(-1)?.sortKey };
    }
    return { entries, cursor: undefined };
  }

  #unreportedOf(message: MessageItem | undefined): Happening[] {
    const history = message?.history ?? [];
    const at = history.at(-1)?.at;
    if (!message || at === undefined) return [];
    const { id, conversation } = message;
    const position = this.#positions.get(id) ?? { at: this.#since, reportedSinceAt: 0, component: undefined };
    const component = message.type === 'record' ? message.component : position.component;
    // History is appended by several machines, so it is cut by position and not filtered by time.
    const reported = history.findIndex((entry) => entry.at >= position.at);
    if (reported < 0) return [];
    const reportedSinceAt = history.length - history.findIndex((entry) => entry.at >= at);
    this.#positions.set(id, { at, reportedSinceAt, component });
    return history
      .slice(reported + position.reportedSinceAt)
      .map((entry) => ({ ...entry, id, component, conversation }));
  }
}

/**
 * A waiting message is read when its next attempt is due. One that is overdue, as while the queue is off, is read ever
 * less often, down to once a minute.
 */
function nextReadOf(message: MessageItem | undefined, now: number): number {
  if (message?.type !== 'record' || message.status !== 'waiting') return Number.POSITIVE_INFINITY;
  const dueAt = wakeAt(message);
  return dueAt > now ? dueAt : now + Math.min((now - dueAt) / 4, MINUTE);
}

const signatureOf = ({ status, rung, attempts, lastAt }: MessageSummary) => `${status} ${rung} ${attempts} ${lastAt}`;
