import { styleText } from 'node:util';
import type { AntidoteEvent } from 'sqs-antidote/events';

/** The conversation or message that an event is about. An event about the whole queue has neither. */
export function subjectOf({ detail }: AntidoteEvent): string | undefined {
  const conversation = 'conversation' in detail ? detail.conversation : undefined;
  return conversation ?? ('messageId' in detail ? detail.messageId : undefined);
}

/** The queue that an event happened on. */
export const placeOf = ({ detail }: AntidoteEvent): string => ('from' in detail ? detail.from : detail.application);

/** A queue gives events in any order. An abort comes before whatever it led to. */
export function inStoryOrder(events: readonly AntidoteEvent[]): AntidoteEvent[] {
  const rank = ({ 'detail-type': type, detail }: AntidoteEvent) =>
    2 * (('attempt' in detail && detail.attempt) || 1000) + (type === 'Transaction Aborted' ? 0 : 1);
  return events.toSorted((a, b) => rank(a) - rank(b));
}

export function describe(event: AntidoteEvent): string {
  switch (event['detail-type']) {
    case 'Transaction Aborted': {
      const { attempt, error } = event.detail;
      const failed = `attempt ${attempt} failed`;
      return attempt === 1 ? `${failed}: ${error.message}` : styleText('dim', failed);
    }
    case 'Message Moved':
      return styleText('yellow', `moves up to ${event.detail.to}`);
    case 'Message Compensated':
      return styleText('cyan', `compensated by its exception class (${event.detail.kind})`);
    case 'Message Dead Lettered':
      return styleText('red', `moves to ${event.detail.to} (${event.detail.kind})`);
    case 'Message Discarded':
      return `a waiting message is discarded: ${event.detail.reason}`;
    case 'Conversation Ended': {
      const { error } = event.detail;
      return styleText('cyan', `conversation ended${error ? ` with error ${error.code}: ${error.description}` : ''}`);
    }
    case 'Queue Disabled':
      return styleText('red', `queue turned off: ${event.detail.reason}`);
    case 'Circuit Opened':
      return styleText('red', `circuit ${event.detail.circuit} opens: ${event.detail.reason}`);
    case 'Circuit Closed':
      return styleText('green', `circuit ${event.detail.circuit} closes: ${event.detail.reason}`);
    case 'Queue Enabled':
      return styleText('green', `queue turned on by ${event.detail.by}`);
  }
}
