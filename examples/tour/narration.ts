import { styleText } from 'node:util';
import type { AntidoteEvent } from 'sqs-antidote/events';

type Colour = 'dim' | 'bold' | 'red' | 'green' | 'yellow' | 'cyan';

/** Node 20 colours its output even in a pipe. */
export const coloured = (colour: Colour, text: string): string =>
  process.stdout.isTTY && process.stdout.hasColors() ? styleText(colour, text) : text;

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
      return attempt === 1 ? `${failed}: ${error.message}` : coloured('dim', failed);
    }
    case 'Message Moved':
      return coloured('yellow', `moves up to ${event.detail.to}`);
    case 'Message Compensated':
      return coloured('cyan', `compensated by its exception class (${event.detail.kind})`);
    case 'Message Dead Lettered':
      return coloured('red', `moves to ${event.detail.to} (${event.detail.kind})`);
    case 'Message Discarded':
      return `a waiting message is discarded: ${event.detail.reason}`;
    case 'Conversation Ended': {
      const { error } = event.detail;
      return coloured('cyan', `conversation ended${error ? ` with error ${error.code}: ${error.description}` : ''}`);
    }
    case 'Queue Disabled':
      return coloured('red', `queue turned off: ${event.detail.reason}`);
    case 'Circuit Opened':
      return coloured('red', `circuit ${event.detail.circuit} opens: ${event.detail.reason}`);
    case 'Circuit Closed':
      return coloured('green', `circuit ${event.detail.circuit} closes: ${event.detail.reason}`);
    case 'Queue Enabled':
      return coloured('green', `queue turned on by ${event.detail.by}`);
  }
}
