import type { Arrival } from './arrival.ts';
import type { Case, Moment } from './decision.ts';
import { die } from './endings.ts';
import { OrderRefusedError } from './errors.ts';
import type { ConversationItem } from './items.ts';
import { isEnded } from './line.ts';
import { admit } from './record.ts';

/** Takes in a message from somebody else's dead-letter queue as dead. It joins its conversation's line at the back. */
export function importDead(
  arrival: Arrival,
  conversation: ConversationItem | undefined,
  source: string,
  moment: Moment,
): Case {
  if (arrival.content.type === 'ticket' || arrival.content.type === 'pointer') {
    throw new OrderRefusedError(`It is only a ${arrival.content.type} that names a record, and has no body to import.`);
  }
  if (isEnded(conversation, moment.now)) {
    throw new OrderRefusedError('Its conversation has ended. Reopen the conversation first.');
  }
  const admitted = admit(arrival, conversation, moment);
  // Another queue's sequence number must not become the mark by which the input queue's messages count as seen.
  const joined = admitted.conversation && { ...admitted.conversation, admitted: conversation?.admitted };
  const error = { name: 'Imported', message: `It was in ${source}, which does not record why.` };
  return die({ ...admitted, conversation: joined }, 'imported', { error }, moment);
}
