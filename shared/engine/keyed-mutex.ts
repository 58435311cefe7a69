/** Runs work with the same key one piece after another. Work with no key starts at once. */
export class KeyedMutex<T> {
  /** The last piece of work under each key that has any under way. */
  readonly #last = new Map<string, Promise<T>>();

  /** `work` gets the result of the piece that it had to wait for, if any. */
  run(key: string | undefined, work: (before?: T) => Promise<T>): Promise<T> {
    if (key === undefined) return work();
    const result = Promise.resolve(this.#last.get(key)).then(work);
    this.#last.set(key, result);
    return result.finally(() => this.#last.get(key) === result && this.#last.delete(key));
  }
}
