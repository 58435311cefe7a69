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

/** A time as a key. */
export const sortableTime = (ms: number): string => ms.toFixed(3).padStart(20, '0');

/** A map in DynamoDB's order of keys. Reading a range costs about as much as it returns. */
export class SortedMap<T> {
  /** The keys in byte order. They are split into blocks, none empty, so that a change moves few of them. */
  readonly #blocks: string[][] = [];
  readonly #byRank = new Map<string, readonly [string, T]>();
  readonly #blockSize: number;

  constructor(blockSize = 256) {
    this.#blockSize = blockSize;
  }

  get(key: string): T | undefined {
    return this.#byRank.get(inByteOrder(key))?.[1];
  }

  /** `undefined` deletes the entry. */
  set(key: string, value: T | undefined): void {
    const rank = inByteOrder(key);
    if (value === undefined) {
      if (this.#byRank.delete(rank)) this.#remove(rank);
      return;
    }
    if (!this.#byRank.has(rank)) this.#insert(rank);
    this.#byRank.set(rank, [key, value]);
  }

  range({ gt, gte, lt, lte, reverse, limit = Infinity }: KeyRange = {}): (readonly [string, T])[] {
    const [lowest = ''] = ranksOf(gte, successorOf(gt)).reverse();
    const [end] = ranksOf(lt, successorOf(lte));
    const first = this.#blockFor(lowest);
    const last = end === undefined ? this.#blocks.length - 1 : this.#blockFor(end);
    const found: string[] = [];
    for (let step = 0; step <= last - first && found.length < limit; step++) {
      const block = this.#blocks[reverse ? last - step : first + step] ?? [];
      const ranks = block.slice(positionIn(block, lowest), end === undefined ? undefined : positionIn(block, end));
      found.push(...(reverse ? ranks.reverse() : ranks));
    }
    return found.slice(0, limit).map((rank) => this.#byRank.get(rank) as readonly [string, T]);
  }

  #insert(rank: string): void {
    const index = this.#blockFor(rank);
    const block = this.#blocks[index] ?? [];
    this.#blocks[index] = block;
    block.splice(positionIn(block, rank), 0, rank);
    if (block.length >= 2 * this.#blockSize) this.#blocks.splice(index + 1, 0, block.splice(this.#blockSize));
  }

  #remove(rank: string): void {
    const index = this.#blockFor(rank);
    const block = this.#blocks[index] ?? [];
    block.splice(positionIn(block, rank), 1);
    if (block.length === 0) this.#blocks.splice(index, 1);
  }

  #blockFor(rank: string): number {
    return Math.max(countLeading(this.#blocks, ([first = '']) => first <= rank) - 1, 0);
  }
}

const successorOf = (key: string | undefined) => (key === undefined ? undefined : `${key}\0`);

const ranksOf = (...keys: (string | undefined)[]) =>
  keys.flatMap((key) => (key === undefined ? [] : [inByteOrder(key)])).sort();

const positionIn = (block: readonly string[], rank: string) => countLeading(block, (other) => other < rank);

/** A binary search, for a list whose matches all come first. */
function countLeading<T>(list: readonly T[], matches: (entry: T) => boolean): number {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (matches(list[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}
