import type { Counts, VersionedItem } from '../model/items.ts';
import { circuitOf } from '../retry/circuit-flags.ts';

/** How a change to one item changes the running totals. */
export function countsBetween(old: VersionedItem | undefined, next: VersionedItem): Counts {
  const change = (test: (item: VersionedItem) => boolean) =>
    Number(test(next)) - Number(old !== undefined && test(old));
  const dead = change((item) => item.type === 'record' && item.status === 'dead');
  return {
    dead,
    held: change((item) => item.type === 'conversation' && item.backlog.length > 0),
    parked: change((item) => item.type === 'record' && item.status === 'parked'),
    staleCopies: dead < 0 ? 1 : 0,
    pausedBy: sumByName(pausedIn(next, 1), pausedIn(old, -1)),
  };
}

const pausedIn = (item: VersionedItem | undefined, amount: number) =>
  item?.type === 'record' && item.status === 'paused' ? { [circuitOf(item)]: amount } : undefined;

export const sum = (a: Counts, b: Counts): Counts => ({
  dead: a.dead + b.dead,
  held: a.held + b.held,
  parked: a.parked + b.parked,
  staleCopies: a.staleCopies + b.staleCopies,
  pausedBy: sumByName(a.pausedBy, b.pausedBy),
});

/** Names that come to zero are left out. */
function sumByName(a: Counts['pausedBy'], b: Counts['pausedBy']): Counts['pausedBy'] {
  if (!a && !b) return undefined;
  const sums = new Map(Object.entries(a ?? {}));
  for (const [name, amount] of Object.entries(b ?? {})) sums.set(name, (sums.get(name) ?? 0) + amount);
  const left = [...sums].filter(([, amount]) => amount !== 0);
  return left.length > 0 ? Object.fromEntries(left) : undefined;
}

export const pausedCountOf = ({ pausedBy = {} }: Counts, circuit: string): number =>
  Object.hasOwn(pausedBy, circuit) ? (pausedBy[circuit] ?? 0) : 0;

export const isZero = ({ dead, held, parked, staleCopies, pausedBy }: Counts): boolean =>
  dead === 0 && held === 0 && parked === 0 && staleCopies === 0 && !pausedBy;
