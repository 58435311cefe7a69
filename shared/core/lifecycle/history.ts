import type { HistoryEntry, MessageRecord } from '../model/items.ts';

const HISTORY = { first: 10, last: 50 } as const;

/** Adds to the history. A very long one keeps its start and its end, so that the item stays small. */
export function appendHistory(record: MessageRecord, entry: HistoryEntry): MessageRecord {
  const history = [...record.history, entry];
  if (history.length > HISTORY.first + 1 + HISTORY.last) {
    const [gap] = history.splice(HISTORY.first, 2);
    const entries = (gap?.type === 'omitted' ? gap.entries : 1) + 1;
    history.splice(HISTORY.first, 0, { type: 'omitted', at: gap?.at ?? entry.at, entries });
  }
  return { ...record, history };
}

/** The last replay or move that somebody asked for, as opposed to the ladder's own moves. */
export const lastCommandOf = ({ history }: MessageRecord): HistoryEntry | undefined =>
  history.findLast((entry) => entry.type === 'moved' && entry.by !== undefined);
