import { componentOf } from '../message/arrival.ts';
import type { Payload } from '../message/message.ts';
import { contentOf } from '../message/wire.ts';
import type { RecordChange, RuleContext } from '../model/decision.ts';
import { storePayload } from '../model/decision.ts';
import { OrderRefusedError } from '../model/errors.ts';
import { appendHistory } from './history.ts';
import { stepOf } from './steps.ts';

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

export function forgetSteps(
  current: RecordChange,
  names: readonly string[],
  by: string,
  { now }: RuleContext,
): RecordChange {
  const { message } = current;
  const unknown = names.find((name) => !stepOf(message, name));
  if (unknown !== undefined) {
    const known = message.steps?.map(({ name }) => JSON.stringify(name)).join(', ');
    throw new OrderRefusedError(`It has no step ${JSON.stringify(unknown)}.${known ? ` It has ${known}.` : ''}`);
  }
  const kept = message.steps?.filter(({ name }) => !names.includes(name));
  const forgotten = { ...message, steps: kept?.length ? kept : undefined };
  return { ...current, message: appendHistory(forgotten, { type: 'edited', at: now, by }) };
}
