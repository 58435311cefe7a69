/** Runs each conversation's work one piece after another. Work that is in none starts at once. */
export class KeyedMutex<T> {
  /** The last piece of each conversation that has one under way. */
  readonly #last = new Map<string, Promise<T>>();

  /** `work` gets the result of the piece that it had to wait for, if any. */
  run(conversation: string | undefined, work: (before?: T) => Promise<T>): Promise<T> {
    if (conversation === undefined) return work();
    const result = Promise.resolve(this.#last.get(conversation)).then(work);
    this.#last.set(conversation, result);
    return result.finally(() => this.#last.get(conversation) === result && this.#last.delete(conversation));
  }
}
