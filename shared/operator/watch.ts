import type { HistoryEntry, MessageItem } from '../core/model/items.ts';
import { SECOND } from '../core/model/settings.ts';
import { MASTER_COPY } from '../core/retry/queue-switch.ts';
import { keys } from '../core/table/keys.ts';
import type { MessageSummary, StatusEntry } from '../core/table/status-index.ts';
import type { Engine } from '../engine/engine.ts';
import { walkStatusIndex } from '../engine/status-index.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';
import { pause } from './pace.ts';
import type { ListedStatus } from './rules/filter.ts';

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

const WATCHED: readonly ListedStatus[] = ['waiting', 'dead', 'discarded', 'compensated'];
/**
 * The status index is sorted by send time, not by time of change. So each poll reads this many of the newest entries,
 * and the next slice of the older ones.
 */
const SLICE = 1000;

/** How much of a message's history has been reported. */
interface Position {
  /** The message's summary in the status index when its item was last read. */
  readonly summary: string | undefined;
  readonly at: number;
  /** How many entries were reported, counted from the first whose time is not before `at`. */
  readonly ties: number;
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
  readonly #marks = new Map<string, Position>();
  readonly #cursors = new Map<ListedStatus, string | undefined>();
  /**
   * A committed message leaves the status index. So a commit is noticed when an id is missing from a full pass over the
   * waiting messages.
   */
  #waiting = { before: new Set<string>(), now: new Set<string>() };
  #switchAt: number | undefined;

  constructor(engine: Engine, since: number) {
    this.#engine = engine;
    this.#since = since;
  }

  async poll(): Promise<Happening[]> {
    const summaries = (await Promise.all(WATCHED.map((status) => this.#read(status)))).flat();
    const toRead = new Map<string, string | undefined>();
    for (const summary of summaries) {
      if (summary.status === 'waiting') this.#waiting.now.add(summary.id);
      const text = signatureOf(summary);
      if (summary.lastAt >= this.#since && this.#marks.get(summary.id)?.summary !== text) toRead.set(summary.id, text);
    }
    if (this.#cursors.get('waiting') === undefined) {
      const { before, now } = this.#waiting;
      for (const id of before) if (!now.has(id) && !toRead.has(id)) toRead.set(id, undefined);
      this.#waiting = { before: now, now: new Set() };
    }

    const unit = new UnitOfWork(this.#engine);
    await unit.load([keys.switch(MASTER_COPY), ...[...toRead.keys()].map(keys.message)]);
    const news = [...toRead].flatMap(([id, summary]) => this.#newsOf(unit.message(id), summary));
    const { on, changed } = unit.queueSwitch();
    if (changed && changed.at >= this.#since && changed.at !== this.#switchAt) {
      news.push({
        type: on ? 'queue-enabled' : 'queue-disabled',
        at: changed.at,
        by: changed.by,
        reason: changed.reason,
      });
      this.#switchAt = changed.at;
    }
    return news.sort((a, b) => a.at - b.at);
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
    let entries: StatusEntry<ListedStatus>[] = [];
    for await (const run of walkStatusIndex(ports, [status], { after, newestFirst: true, expected })) {
      entries = entries.concat(run);
      if (entries.length >= SLICE) return { entries, cursor: entries.at(-1)?.sortKey };
    }
    return { entries, cursor: undefined };
  }

  #newsOf(message: MessageItem | undefined, summary: string | undefined): Happening[] {
    const history = message?.history ?? [];
    const at = history.at(-1)?.at;
    if (!message || at === undefined) return [];
    const { id, conversation } = message;
    const mark = this.#marks.get(id) ?? { at: this.#since, ties: 0, component: undefined };
    const component = message.type === 'record' ? message.component : mark.component;
    // History is appended by several machines, so it is cut by position and not filtered by time.
    const reported = history.findIndex((entry) => entry.at >= mark.at);
    if (reported < 0) return [];
    const ties = history.length - history.findIndex((entry) => entry.at >= at);
    this.#marks.set(id, { summary, at, ties, component });
    return history.slice(reported + mark.ties).map((entry) => ({ ...entry, id, component, conversation }));
  }
}

const signatureOf = ({ status, rung, attempts, lastAt }: MessageSummary) => `${status} ${rung} ${attempts} ${lastAt}`;
