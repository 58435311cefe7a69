import type { RecordChange, RuleContext } from '../model/decision.ts';
import type { MessageItem } from '../model/items.ts';
import { trimmed } from '../model/reason.ts';
import { die } from '../retry/endings.ts';
import { type Arrival, bodyDigestOf, copiedIdOf, fingerprintOf } from './arrival.ts';
import { digestOf } from './message.ts';

/** Whether a stored record or receipt belongs to this message, and not to a different one with the same id. */
export function isSameMessage(known: MessageItem, arrival: Arrival): boolean {
  if (known.type === 'record') {
    if (known.origin.sqsMessageId === arrival.origin.sqsMessageId) return true;
    const goesByBody = known.fingerprint === undefined || copiedIdOf(arrival) !== undefined;
    if (goesByBody) return [known.payload.digest, known.original?.digest].includes(bodyDigestOf(arrival));
  }
  // A dead-queue copy may be of an edited body, whose digest a receipt no longer has.
  if (known.fingerprint === undefined || copiedIdOf(arrival) !== undefined) return true;
  if (known.fingerprint === arrival.fingerprint()) return true;
  // The first one may have been imported, or have come before the player had its `fingerprint`.
  return [fingerprintOf(arrival), bodyDigestOf(arrival)].includes(known.fingerprint);
}

/** When two different messages share an id, neither may be lost. So the second is dead, for an operator to judge. */
export function dieOfIdConflict(current: RecordChange, id: string, context: RuleContext): RecordChange {
  const message = `Another message has used its id, ${JSON.stringify(trimmed(id, 80))}. Replay this one to play it all the same.`;
  return die(current, 'id-conflict', { error: { name: 'IdConflict', message } }, context);
}

/** Whether somebody has replayed a message after its id conflict, and so wants it played. */
export const isIdConflictOverruled = (message: MessageItem | undefined): boolean =>
  message?.history?.some((entry) => entry.type === 'died' && entry.kind === 'id-conflict') ?? false;

/** The id under which a message commits once its id conflict is overruled. Its duplicates get the same one. */
export const overruledIdOf = (id: string, arrival: Arrival): string =>
  `id-conflict-${digestOf(JSON.stringify([id, arrival.fingerprint()]))}`;
