import { isEnded } from '../../core/conversation/backlog.ts';
import { admit } from '../../core/lifecycle/admission.ts';
import type { Arrival } from '../../core/message/arrival.ts';
import type { RecordChange, RuleContext } from '../../core/model/decision.ts';
import { OrderRefusedError } from '../../core/model/errors.ts';
import type { ConversationItem } from '../../core/model/items.ts';
import { die } from '../../core/retry/endings.ts';

/** Takes in a message from somebody else's dead-letter queue as dead. It joins its conversation's line at the back. */
export function importDead(
  arrival: Arrival,
  conversation: ConversationItem | undefined,
  source: string,
  context: RuleContext,
): RecordChange {
  if (arrival.content.type === 'ticket' || arrival.content.type === 'pointer') {
    throw new OrderRefusedError(`It is only a ${arrival.content.type} that names a record, and has no body to import.`);
  }
  if (isEnded(conversation, context.now)) {
    throw new OrderRefusedError('Its conversation has ended. Reopen the conversation first.');
  }
  const admitted = admit(arrival, conversation, context);
  // Another queue's sequence number must not become the mark by which the input queue's messages count as seen.
  const joined = admitted.conversation && { ...admitted.conversation, admitted: conversation?.admitted };
  const error = { name: 'Imported', message: `It was in ${source}, which does not record why.` };
  return die({ ...admitted, conversation: joined }, 'imported', { error }, context);
}
