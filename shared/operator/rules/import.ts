import { isEnded } from '../../core/conversation/backlog.ts';
import { admit } from '../../core/lifecycle/admission.ts';
import type { Arrival } from '../../core/message/arrival.ts';
import type { Payload } from '../../core/message/message.ts';
import { headerOf } from '../../core/message/wire.ts';
import type { RecordChange, RuleContext } from '../../core/model/decision.ts';
import { OrderRefusedError } from '../../core/model/errors.ts';
import type { ConversationItem } from '../../core/model/items.ts';
import { die } from '../../core/retry/endings.ts';

/** Stores a message from another dead-letter queue as dead. It joins the back of its conversation's backlog. */
export function importDead(
  arrival: Arrival,
  conversation: ConversationItem | undefined,
  source: string,
  context: RuleContext,
): RecordChange {
  refuseIfEnded(conversation, context);
  const error = { name: 'Imported', message: `It was in ${source}, which does not record why.` };
  return die(admitFromElsewhere(arrival, conversation, context), 'imported', { error }, context);
}

/** Refuses what only stands for a record. That holds even if we know its id, which may be another message's here. */
export function checkImportable({ content, payload }: Arrival): void {
  if (content.type === 'ticket' || content.type === 'pointer') {
    throw new OrderRefusedError(`It is only a ${content.type} that names a record, and has no body to import.`);
  }
  refuseIfDeadCopy(payload);
}

/** Only its record has what a message from an application's dead queue needs to be played safely. */
export function refuseIfDeadCopy(payload: Payload): void {
  if (headerOf(payload).copyOf === undefined) return;
  throw new OrderRefusedError(
    "It is a copy from another application's dead queue. It lacks its conversation and its tx.once steps, which would run again. Export it from that application, and send the file.",
  );
}

export function refuseIfEnded(conversation: ConversationItem | undefined, { now }: RuleContext): void {
  if (isEnded(conversation, now))
    throw new OrderRefusedError('Its conversation has ended. Reopen the conversation first.');
}

/** Creates the record of a message that did not come through the input queue. */
export function admitFromElsewhere(
  arrival: Arrival,
  conversation: ConversationItem | undefined,
  context: RuleContext,
): RecordChange {
  const admitted = admit(arrival, conversation, context);
  // Keep the conversation's `admitted`. The other queue's sequence numbers cannot be compared with the input queue's.
  const joined = admitted.conversation && { ...admitted.conversation, admitted: conversation?.admitted };
  return { ...admitted, conversation: joined };
}
