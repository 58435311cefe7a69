import type { Arrival } from '../core/message/arrival.ts';
import { fingerprintOf } from '../core/message/arrival.ts';
import { contentOf } from '../core/message/wire.ts';
import type { MessageRecord } from '../core/model/items.ts';
import { keys } from '../core/table/keys.ts';
import type { LaneContext } from './message-run.ts';

/** A stored message, as if it had just arrived. Resolves to nothing when its record has changed since it was read. */
export async function loadArrival(
  { unit, handlers }: LaneContext,
  record: MessageRecord,
): Promise<Arrival | undefined> {
  const { id, origin, conversation } = record;
  const payload = await unit.payload(keys.message(id), record.payload);
  if (!payload) return undefined;
  const fingerprint = () => fingerprintOf({ payload, origin, conversation }, handlers.fingerprint);
  return { id, identified: false, payload, content: contentOf(payload), origin, conversation, fingerprint };
}
