/** Caches an asynchronous result. A failure is not cached, so the next call tries again. */
export function memoize<T>(find: () => Promise<T>): () => Promise<T> {
  let found: Promise<T> | undefined;
  return () => {
    found ??= find().catch((error: unknown) => {
      found = undefined;
      throw error;
    });
    return found;
  };
}

/** Caches the result for the most recent argument only. */
export function memoizeLast<T>(make: (name: string) => T): (name: string) => T {
  let last: { name: string; made: T } | undefined;
  return (name) => {
    if (last?.name !== name) last = { name, made: make(name) };
    return last.made;
  };
}
