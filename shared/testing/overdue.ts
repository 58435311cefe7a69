import { isFinished } from '../core/lifecycle/record.ts';
import type { Item } from '../core/model/items.ts';
import { decodeItem } from '../core/table/format.ts';
import { addressOf } from '../core/table/keys.ts';
import type { MemoryStore } from '../memory/store.ts';

/** Follows a store's commits to know when its supervisor first has work, without looking through the store. */
export class Overdue {
  readonly #work = new Map<string, number>();
  readonly #expiries = new Map<string, number>();

  constructor(store: MemoryStore) {
    store.onCommit((actions) => {
      for (const action of actions) {
        if (action.type !== 'put') continue;
        const { key, due, data } = action.row;
        this.#work.delete(addressOf(key));
        this.#expiries.delete(addressOf(key));
        if (due) (isExpiry(decodeItem(data)) ? this.#expiries : this.#work).set(addressOf(key), due.at);
      }
    });
  }

  /** The end of a retention period counts only if `expiries` is set. */
  firstAt(expiries: boolean): number {
    let first = Infinity;
    for (const times of expiries ? [this.#work, this.#expiries] : [this.#work]) {
      for (const at of times.values()) first = Math.min(first, at);
    }
    return first;
  }
}

const isExpiry = (item: Item) => item.type === 'record' && isFinished(item) && item.outbox.length === 0;
