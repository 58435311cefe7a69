// A command applies only to the state that its caller saw. The checks for a change since then are all here.
import { OrderRefusedError } from '../../core/model/errors.ts';
import type { Circuit, ConversationItem, HistoryEntry, MessageItem, QueueSwitch } from '../../core/model/items.ts';
import type { MessageSummary } from '../../core/table/status-index.ts';
import { because } from './result.ts';

/** A message's id, and the revision that the caller saw. Any result of `show`, `list` or `export` has both. */
export interface Seen {
  readonly id: string;
  readonly revision: string;
}

/** The message, conversation or queue has changed since the caller saw it. The text says who changed it, and why. */
export class ChangedError extends OrderRefusedError {}

/** The index has no history, so a listed message's revision has only the time of its last entry. */
export const listedRevisionOf = ({ status, lastAt }: Pick<MessageSummary, 'status' | 'lastAt'>): string =>
  `${status}.${lastAt}`;

export function revisionOf({ status, history = [] }: MessageItem): string {
  return `${listedRevisionOf({ status, lastAt: history.at(-1)?.at ?? 0 })}.${entriesEverIn(history)}`;
}

const entriesEverIn = (history: readonly HistoryEntry[]) =>
  history.reduce((count, entry) => count + (entry.type === 'omitted' ? entry.entries : 1), 0);

/** The history entries after a revision. They are found by position, because their times come from different clocks. */
export function entriesSince({ history = [] }: MessageItem, revision: string): readonly HistoryEntry[] {
  const [, lastAt, count] = revision.split('.').map(Number);
  if (count === undefined) return history.slice(history.findLastIndex(({ at }) => at === lastAt) + 1);
  return history.slice(Math.max(history.length - (entriesEverIn(history) - count), 0));
}

/** Describes how a message has changed since a revision or a time. A further failed attempt does not count. */
export function changeSince(message: MessageItem, seen: string | number): string | undefined {
  const { status, history = [] } = message;
  const entries = typeof seen === 'string' ? entriesSince(message, seen) : history.filter(({ at }) => at > seen);
  const hasNewStatus = typeof seen === 'string' && !seen.startsWith(`${status}.`);
  // A revision from `list` cannot tell apart entries made in the same millisecond. If it was discarded, that is the
  // last entry.
  const newer = hasNewStatus && status === 'discarded' && entries.length === 0 ? history.slice(-1) : entries;
  const changes = newer.flatMap((entry) => changeIn(entry) ?? []).slice(-3);
  if (changes.length > 0) return `Since you saw it, ${changes.join(', then ')}. It is now ${status}.`;
  return hasNewStatus ? `It is now ${status}.` : undefined;
}

/** A message's status, with the command that gave it that status, if one did. */
export function describeStatus(message: MessageItem | undefined): string {
  if (!message) return 'It is no longer kept.';
  const last = message.history?.at(-1);
  const command = last && 'by' in last ? changeIn(last) : undefined;
  return `It is already ${message.status}${command ? `: ${command}` : ''}.`;
}

function changeIn(entry: HistoryEntry): string | undefined {
  switch (entry.type) {
    case 'discarded':
    case 'erased':
      return `${entry.by} ${entry.type} it (${JSON.stringify(entry.reason)})`;
    case 'edited':
      return `${entry.by} edited it`;
    case 'moved':
      return entry.by === undefined ? undefined : `${entry.by} ${entry.to === 'input' ? 'replayed' : 'moved'} it`;
    case 'died':
      return `it died (${entry.kind})`;
    default:
      return undefined;
  }
}

export function checkUnchanged(message: MessageItem | undefined, seen: string | number | undefined): void {
  const change = message && seen !== undefined ? changeSince(message, seen) : undefined;
  if (change) throw new ChangedError(change);
}

/**
 * Parking a message does not change the revision. Otherwise a held conversation with a busy sender could never be
 * ended.
 */
export const conversationRevisionOf = ({ ended, revision, backlog }: ConversationItem): string =>
  ended ? `ended.${ended.at}.${ended.until}` : `${revision}.${backlog.head}`;

export function checkConversationUnchanged(conversation: ConversationItem, seen: string | undefined): void {
  if (seen === undefined || seen === conversationRevisionOf(conversation)) return;
  const { ended } = conversation;
  const change = ended ? `${ended.by} ended it` : 'its state or its first message has changed';
  throw new ChangedError(`Since you saw the conversation, ${change}. Look at it again first.`);
}

/** `seen` is when the circuit had opened. */
export function checkCircuitUnchanged({ open }: Circuit, seen: number | undefined): void {
  if (seen === undefined || !open || open.at === seen) return;
  throw new ChangedError(
    `Since you saw the circuit, ${open.by} opened it${because(open.reason)}. Look at it again first.`,
  );
}

/** `seen` is when the switch had last changed. */
export function checkSwitchUnchanged({ changed }: QueueSwitch, seen: number | undefined): void {
  if (seen === undefined || !changed || changed.at === seen) return;
  throw new ChangedError(
    `Since you saw the queue, ${changed.by} turned it off${because(changed.reason)}. Look at it again first.`,
  );
}
