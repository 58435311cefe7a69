import type { MessageSummary } from '../../core/table/status-index.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Page } from '../../ports.ts';
import { listedRevisionOf } from '../commands/seen.ts';
import { causeOf } from '../rules/cause.ts';
import { type MessageFilter, queueNameOf, rangeOf, statusesOf } from '../rules/filter.ts';
import { withLatestAttempts } from './last-failure.ts';
import { type PageOptions, pageOf } from './page.ts';
import { matching } from './search.ts';
import { walkMessages } from './walk.ts';

export interface ListedMessage extends MessageSummary {
  /** The name of the queue that it is on. A paused, parked or finished message is on none. */
  readonly queue: string | undefined;
  /** The `key` of its group in `groups`. */
  readonly cause: string;
  /** Pass it to a command, which then applies only if the message has not changed since this list. */
  readonly revision: string;
}

export async function listMessages(
  engine: Engine,
  filter: MessageFilter,
  options: PageOptions,
): Promise<Page<ListedMessage>> {
  const { ports } = engine;
  const statuses = statusesOf(filter, 'query');
  const page = await pageOf(options, (walk) =>
    matching(engine, walkMessages(ports, statuses, { ...rangeOf(filter), ...walk }), filter, options),
  );
  const indexed = page.entries.map(({ summary }) => summary);
  const entries = (await withLatestAttempts(engine, indexed)).map((summary) => {
    const queue = queueNameOf(ports.settings.application, summary);
    return { ...summary, queue, cause: causeOf(summary).key, revision: listedRevisionOf(summary) };
  });
  return { entries, cursor: page.cursor };
}
