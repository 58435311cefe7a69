/** Bounds on keys, under LevelDB's names. */
export interface KeyRange {
  readonly gt?: string | undefined;
  readonly gte?: string | undefined;
  readonly lt?: string | undefined;
  readonly lte?: string | undefined;
  readonly reverse?: boolean | undefined;
  readonly limit?: number | undefined;
}

/** DynamoDB sorts text by its UTF-8 bytes, and JavaScript by its UTF-16 units. */
const inByteOrder = (text: string) => Buffer.from(text).toString('latin1');

/** A map in DynamoDB's order of keys. Reading a range costs about as much as it returns. */
export class SortedMap<T> {
  /** Sorted. */
  readonly #ranks: string[] = [];
  readonly #byRank = new Map<string, readonly [string, T]>();

  get(key: string): T | undefined {
    return this.#byRank.get(inByteOrder(key))?.[1];
  }

  /** `undefined` deletes the entry. */
  set(key: string, value: T | undefined): void {
    const rank = inByteOrder(key);
    if (value === undefined) {
      if (this.#byRank.delete(rank)) this.#ranks.splice(this.#countBelow(key), 1);
      return;
    }
    if (!this.#byRank.has(rank)) this.#ranks.splice(this.#countBelow(key), 0, rank);
    this.#byRank.set(rank, [key, value]);
  }

  range({ gt, gte = '', lt, lte, reverse, limit = Infinity }: KeyRange = {}): (readonly [string, T])[] {
    const all = this.#ranks.length;
    const start = Math.max(this.#countBelow(gte), gt === undefined ? 0 : this.#countUpTo(gt));
    const end = Math.min(lt === undefined ? all : this.#countBelow(lt), lte === undefined ? all : this.#countUpTo(lte));
    const ranks = reverse
      ? this.#ranks.slice(Math.max(start, end - limit), end).reverse()
      : this.#ranks.slice(start, Math.min(end, start + limit));
    return ranks.map((rank) => this.#byRank.get(rank) as readonly [string, T]);
  }

  #countUpTo(key: string): number {
    return this.#countBelow(`${key}\0`);
  }

  #countBelow(key: string): number {
    const rank = inByteOrder(key);
    let [low, high] = [0, this.#ranks.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#ranks[middle] as string) < rank) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
