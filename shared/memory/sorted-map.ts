/** Bounds on keys, under LevelDB's names. */
export interface KeyRange {
  readonly gt?: string | undefined;
  readonly gte?: string | undefined;
  readonly lt?: string | undefined;
  readonly lte?: string | undefined;
  readonly reverse?: boolean | undefined;
  readonly limit?: number | undefined;
}

/** DynamoDB sorts text by its UTF-8 bytes, and JavaScript by its UTF-16 units. This has a character for each byte. */
const bytesOf = (key: string) => (/[\x80-\uffff]/.test(key) ? Buffer.from(key).toString('latin1') : key);

/** A time as a key. */
export const sortableTime = (ms: number): string => ms.toFixed(3).padStart(20, '0');

/** A map in DynamoDB's order of keys. Reading a range costs about as much as it returns. */
export class SortedMap<T> {
  /** The keys' bytes, in order. They are split into blocks, none empty, so that a change moves few of them. */
  readonly #blocks: string[][] = [];
  readonly #byBytes = new Map<string, readonly [string, T]>();
  readonly #blockSize: number;

  constructor(blockSize = 256) {
    this.#blockSize = blockSize;
  }

  get(key: string): T | undefined {
    return this.#byBytes.get(bytesOf(key))?.[1];
  }

  /** `undefined` deletes the entry. */
  set(key: string, value: T | undefined): void {
    const bytes = bytesOf(key);
    if (value === undefined) {
      if (this.#byBytes.delete(bytes)) this.#remove(bytes);
      return;
    }
    if (!this.#byBytes.has(bytes)) this.#insert(bytes);
    this.#byBytes.set(bytes, [key, value]);
  }

  range({ gt, gte, lt, lte, reverse, limit = Infinity }: KeyRange = {}): (readonly [string, T])[] {
    const [lowest = ''] = sortedBytesOf(gte, successorOf(gt)).reverse();
    const [end] = sortedBytesOf(lt, successorOf(lte));
    const first = this.#blockFor(lowest);
    const last = end === undefined ? this.#blocks.length - 1 : this.#blockFor(end);
    const found: string[] = [];
    for (let step = 0; step <= last - first && found.length < limit; step++) {
      const block = this.#blocks[reverse ? last - step : first + step] ?? [];
      const inRange = block.slice(positionIn(block, lowest), end === undefined ? undefined : positionIn(block, end));
      found.push(...(reverse ? inRange.reverse() : inRange));
    }
    return found.slice(0, limit).map((bytes) => this.#byBytes.get(bytes) as readonly [string, T]);
  }

  #insert(bytes: string): void {
    const index = this.#blockFor(bytes);
    const block = this.#blocks[index] ?? [];
    this.#blocks[index] = block;
    block.splice(positionIn(block, bytes), 0, bytes);
    if (block.length >= 2 * this.#blockSize) this.#blocks.splice(index + 1, 0, block.splice(this.#blockSize));
  }

  #remove(bytes: string): void {
    const index = this.#blockFor(bytes);
    const block = this.#blocks[index] ?? [];
    block.splice(positionIn(block, bytes), 1);
    if (block.length === 0) this.#blocks.splice(index, 1);
  }

  #blockFor(bytes: string): number {
    return Math.max(countLeading(this.#blocks, ([first = '']) => first <= bytes) - 1, 0);
  }
}

const successorOf = (key: string | undefined) => (key === undefined ? undefined : `${key}\0`);

const sortedBytesOf = (...keys: (string | undefined)[]) =>
  keys.flatMap((key) => (key === undefined ? [] : [bytesOf(key)])).sort();

const positionIn = (block: readonly string[], bytes: string) => countLeading(block, (other) => other < bytes);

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
