import { queueName } from '../../shared/operator/browser.ts';
import type { HistoryEntry, RungOrDead } from '../../shared/operator/index.ts';
import { figure } from '../words.ts';
import { errorText } from './format.ts';

/** One entry of a history, in words. */
export function describeEntry(application: string, entry: HistoryEntry): string {
  const name = (queue: RungOrDead) => queueName(application, queue);
  switch (entry.type) {
    case 'aborted':
      return `attempt ${entry.attempt} failed on ${name(entry.queue)}: ${errorText(entry.error)}`;
    case 'moved': {
      const source = entry.from === 'discarded' ? 'the discarded' : name(entry.from);
      return `moved from ${source} to ${name(entry.to)}${entry.by ? ` by ${entry.by}` : ''}`;
    }
    case 'deferred':
      return `asked to wait, with no attempt counted: ${errorText(entry.error)}`;
    case 'edited':
      return `edited by ${entry.by}`;
    case 'hook-failed':
      return `${entry.hook} failed: ${errorText(entry.error)}`;
    case 'died':
      return `died: ${entry.kind}`;
    case 'erased':
      return `erased by ${entry.by}: ${entry.reason}`;
    case 'discarded':
      return `discarded by ${entry.by}: ${entry.reason}`;
    case 'committed':
    case 'compensated':
      return `${entry.type} on ${name(entry.queue)}`;
    case 'omitted':
      return `(${figure(entry.entries)} more, not kept)`;
  }
}
