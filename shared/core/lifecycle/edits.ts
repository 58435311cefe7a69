import { componentOf } from '../message/arrival.ts';
import type { Payload } from '../message/message.ts';
import { contentOf } from '../message/wire.ts';
import type { RecordChange, RuleContext } from '../model/decision.ts';
import { storePayload } from '../model/decision.ts';
import { appendHistory } from './history.ts';

/** Replaces the payload. The first one is kept for as long as the record is. */
export function edit(current: RecordChange, payload: Payload, by: string, context: RuleContext): RecordChange {
  const { message } = current;
  const stored = storePayload(payload, `${context.token}-edit`);
  const content = contentOf(payload);
  const edited = {
    ...message,
    payload: stored.ref,
    original: message.original ?? message.payload,
    // Only the player has the route that gave a plain message its component.
    component: content.type === 'plain' ? message.component : componentOf(content),
  };
  return {
    ...current,
    message: appendHistory(edited, { type: 'edited', at: context.now, by }),
    payloads: [...(current.payloads ?? []), stored],
  };
}
