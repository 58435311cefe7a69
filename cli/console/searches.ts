import type { MessageFilter, SearchOptions, SearchProgress } from '../../shared/operator/index.ts';

const keyOf = (application: string, { where, body }: MessageFilter) => JSON.stringify([application, where, body]);

/** How far each search of bodies has come, so that the page can ask while it waits for the answer. */
export class Searches {
  readonly #running = new Set<{ readonly key: string; progress?: SearchProgress }>();

  async run<Result>(
    application: string,
    filter: MessageFilter,
    search: (onSearch: SearchOptions['onSearch']) => Promise<Result>,
  ): Promise<Result> {
    const entry = { key: keyOf(application, filter) };
    this.#running.add(entry);
    return search((progress) => Object.assign(entry, { progress })).finally(() => this.#running.delete(entry));
  }

  /** Of the latest search for these conditions. */
  progressOf(application: string, filter: MessageFilter): SearchProgress | undefined {
    return [...this.#running].findLast(({ key }) => key === keyOf(application, filter))?.progress;
  }
}
