import { conversationsNeedFifo } from '../../core/message/outgoing.ts';
import type { ConversationSummary, StatusEntry } from '../../core/table/status-index.ts';
import { walkStatusIndex } from '../../engine/status-index.ts';
import type { Page, Ports } from '../../ports.ts';
import { type PageOptions, pageOf } from '../queries/page.ts';
import { hasWords } from '../rules/filter.ts';

export interface ConversationPageOptions extends PageOptions {
  /** @default 'held' */
  readonly status?: 'held' | 'ended' | undefined;
  /** Words that must each be in the handle, in who ended it, or in its error's code or description, in any case. */
  readonly search?: string | undefined;
}

export async function listConversations(
  ports: Ports,
  { status = 'held', search, ...options }: ConversationPageOptions,
): Promise<Page<ConversationSummary>> {
  if (!ports.settings.fifo) throw conversationsNeedFifo();
  const isWanted = ({ summary: { handle, ended } }: StatusEntry<typeof status>) =>
    hasWords(search, [handle, ended?.by, ended?.error?.code, ended?.error?.description]);
  const page = await pageOf(options, async function* (walk) {
    for await (const run of walkStatusIndex(ports, [status], walk)) yield run.filter(isWanted);
  });
  return { entries: page.entries.map(({ summary }) => summary), cursor: page.cursor };
}
