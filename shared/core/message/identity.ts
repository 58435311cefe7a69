import type { RecordChange, RuleContext } from '../model/decision.ts';
import type { MessageItem } from '../model/items.ts';
import { trimmed } from '../model/reason.ts';
import { die } from '../retry/endings.ts';
import { type Arrival, bodyDigestOf } from './arrival.ts';

/** Whether a stored record or receipt belongs to this message, and not to a different one with the same id. */
export function isSameMessage(known: MessageItem, arrival: Arrival): boolean {
  const digests = [known.fingerprint];
  if (known.type === 'record') {
    if (known.origin.sqsMessageId === arrival.origin.sqsMessageId) return true;
    digests.push(known.payload.digest, known.original?.digest);
  } else if (known.fingerprint === undefined) {
    return true;
  }
  return digests.includes(arrival.fingerprint()) || digests.includes(bodyDigestOf(arrival));
}

/** When two different messages share an id, neither may be lost. So the second is dead, for an operator to judge. */
export function dieOfIdConflict(current: RecordChange, id: string, context: RuleContext): RecordChange {
  const message = `Another message has used its id, ${JSON.stringify(trimmed(id, 80))}. Replay this one to play it all the same.`;
  return die(current, 'id-conflict', { error: { name: 'IdConflict', message } }, context);
}

/** Whether somebody has replayed a message after its id conflict, and so wants it played. */
export const isIdConflictOverruled = (message: MessageItem | undefined): boolean =>
  message?.history?.some((entry) => entry.type === 'died' && entry.kind === 'id-conflict') ?? false;
