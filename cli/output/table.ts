import Table from 'cli-table3';
import type { Groups } from '../../shared/operator/index.ts';
import { counted, figure } from '../words.ts';
import { ago } from './format.ts';
import { line } from './terminal.ts';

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
    ...rows.map((row) => used(row).map((cell) => (typeof cell === 'number' ? figure(cell) : line(cell ?? '')))),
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

export const morePages = ({ cursor }: { cursor?: string | undefined }): string[] =>
  cursor ? ['', `There are more. Add --cursor ${cursor}`] : [];
