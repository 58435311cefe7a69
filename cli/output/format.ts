import Table from 'cli-table3';
import prettyMs from 'pretty-ms';
import { describeError, queueName, type Reason } from '../../shared/operator/browser.ts';
import type { Groups, HistoryEntry } from '../../shared/operator/index.ts';
import { line } from './terminal.ts';

export const number = (count: number): string => count.toLocaleString('en-US');

export const counted = (count: number, noun = 'message'): string => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

export const duration = (ms: number): string =>
  prettyMs(Math.max(Math.round(ms / 1000), 0) * 1000, { unitCount: 2 }).replace(/^0ms$/, '0s');

export const ago = (time: number): string => `${duration(Date.now() - time)} ago`;

/** In UTC, like CloudWatch's logs. */
export const timestamp = (time: number): string => new Date(time).toISOString().replace(/\.\d+/, '');

export const errorText = (error: Reason | undefined): string => (error ? line(describeError(error)) : '');

export const indented = (text: string): string[] => text.split(/\r?\n/).map((part) => `  ${part}`);

type Cell = string | number | undefined;

const BORDERS = ['top', 'bottom'].flatMap((side) => [side, `${side}-mid`, `${side}-left`, `${side}-right`]);
const NO_LINES = Object.fromEntries(
  [...BORDERS, 'left', 'left-mid', 'mid', 'mid-mid', 'right', 'right-mid'].map((name) => [name, '']),
);
/** The library's layout takes time in proportion to the square of the rows. */
const ROWS_PER_TABLE = 200;

/** Columns with no borders, so that grep and awk work. A column that is empty throughout is left out. */
export function table(head: readonly string[], rows: readonly (readonly Cell[])[]): string[] {
  if (rows.length > ROWS_PER_TABLE) {
    return [...table(head, rows.slice(0, ROWS_PER_TABLE)), ...table(head, rows.slice(ROWS_PER_TABLE))];
  }
  const used = <T>(cells: readonly T[]) => cells.filter((_, column) => rows.some((row) => (row[column] ?? '') !== ''));
  const layout = new Table({
    head: used(head),
    chars: { ...NO_LINES, middle: '  ' },
    colAligns: used(rows[0] ?? []).map((cell) => (typeof cell === 'number' ? 'right' : 'left')),
    style: { head: [], border: [], 'padding-left': 0, 'padding-right': 0 },
  });
  layout.push(
    ...rows.map((row) => used(row).map((cell) => (typeof cell === 'number' ? number(cell) : line(cell ?? '')))),
  );
  return layout
    .toString()
    .split('\n')
    .map((row) => row.trimEnd());
}

/** Names and values, without those that have no value. */
export const facts = (pairs: Readonly<Record<string, string | undefined>>): string[] =>
  table(
    [],
    Object.entries(pairs).filter(([, value]) => value),
  );

export function groupTable({ groups, total }: Groups, limit: number): string[] {
  const shown = groups.slice(0, limit);
  const rest = shown.reduce((left, { count }) => left - count, total);
  const rows = shown.map((group) => [
    group.key,
    group.count,
    group.dead,
    ago(group.firstSeenAt),
    ago(group.lastSeenAt),
    group.component,
    group.error,
  ]);
  return [
    ...table(['CAUSE', 'COUNT', 'DEAD', 'FIRST', 'LAST', 'COMPONENT', 'ERROR'], rows),
    ...(rest > 0 ? [`and ${counted(rest)} with other causes`] : []),
  ];
}

/** One entry of a history, in words. */
export function describeEntry(application: string, entry: HistoryEntry): string {
  const name = (queue: Parameters<typeof queueName>[1]) => queueName(application, queue);
  switch (entry.type) {
    case 'aborted':
      return `attempt ${entry.attempt} failed on ${name(entry.queue)}: ${errorText(entry.error)}`;
    case 'moved': {
      const source = entry.from === 'discarded' ? 'the discarded' : name(entry.from);
      return `moved from ${source} to ${name(entry.to)}${entry.by ? ` by ${entry.by}` : ''}`;
    }
    case 'deferred':
      return `asked to wait, with no attempt counted: ${errorText(entry.error)}`;
    case 'edited':
      return `edited by ${entry.by}`;
    case 'hook-failed':
      return `${entry.hook} failed: ${errorText(entry.error)}`;
    case 'died':
      return `died: ${entry.kind}`;
    case 'erased':
      return `erased by ${entry.by}: ${entry.reason}`;
    case 'discarded':
      return `discarded by ${entry.by}: ${entry.reason}`;
    case 'committed':
    case 'compensated':
      return `${entry.type} on ${name(entry.queue)}`;
    case 'omitted':
      return `(${number(entry.entries)} more, not kept)`;
  }
}
