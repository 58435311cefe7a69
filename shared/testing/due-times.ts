import { SortedMap, sortableTime } from '../memory/sorted-map.ts';

/** When each of some items is due, by its address. */
export class DueTimes {
  /** The earliest of the times. */
  first = Infinity;
  readonly #times = new Map<string, number>();
  readonly #inOrder = new SortedMap<number>();

  /** `undefined` says that the item is not due at any time. */
  set(address: string, at: number | undefined): void {
    const before = this.#times.get(address);
    if (at === before) return;
    if (before !== undefined) this.#inOrder.set(sortableTime(before) + address, undefined);
    if (at === undefined) this.#times.delete(address);
    else {
      this.#times.set(address, at);
      this.#inOrder.set(sortableTime(at) + address, at);
    }
    this.first = this.#inOrder.range({ limit: 1 })[0]?.[1] ?? Infinity;
  }
}
