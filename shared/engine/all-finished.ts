/** Waits for all of the work. If some fails, the rest finishes before the first error is passed on. */
export async function allFinished(work: readonly Promise<unknown>[]): Promise<void> {
  for (const result of await Promise.allSettled(work)) if (result.status === 'rejected') throw result.reason;
}
