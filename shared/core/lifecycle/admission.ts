import { isHeld, joinBacklog } from '../conversation/backlog.ts';
import { noteArrival } from '../conversation/sequence.ts';
import type { Arrival } from '../message/arrival.ts';
import { arrivalOf, componentOf } from '../message/arrival.ts';
import type { Payload } from '../message/message.ts';
import { digestOf } from '../message/message.ts';
import { headerOf } from '../message/wire.ts';
import type { ItemChanges, RecordChange, RuleContext } from '../model/decision.ts';
import { SYSTEM, storePayload } from '../model/decision.ts';
import type { ConversationItem } from '../model/items.ts';
import { FRESH } from '../model/items.ts';

/** Creates a message's record. In a conversation, the message also joins the backlog. */
export function admit(
  arrival: Arrival,
  conversation: ConversationItem | undefined,
  context: RuleContext,
): RecordChange {
  // The key is the same on every try, so tries that fail leave no extra objects in S3.
  const key = digestOf(JSON.stringify([arrival.id, arrival.origin.sqsMessageId]));
  const stored = { ...storePayload(arrival.payload, key), reusable: arrival.origin.sender !== SYSTEM };
  return {
    message: {
      ...FRESH,
      type: 'record',
      id: arrival.id,
      status: isHeld(conversation) ? 'parked' : 'waiting',
      origin: arrival.origin,
      fingerprint: arrival.fingerprint(),
      component: componentOf(arrival.content),
      conversation: conversation?.handle,
      position: conversation?.backlog.tail,
      payload: stored.ref,
      rung: 'input',
      attempts: 0,
      attemptsOnRung: 0,
      dueAt: context.now,
      history: [],
      // One that SQS delivers after its time is never scheduled, and can be cancelled all the same.
      timer: headerOf(arrival.payload).notBefore === undefined ? undefined : {},
    },
    conversation: conversation && joinBacklog(noteArrival(conversation, arrival, context.now), context.now),
    payloads: [stored],
  };
}

/** Admits several messages of one conversation, in order. */
export function admitAll(
  arrivals: readonly Arrival[],
  conversation: ConversationItem | undefined,
  context: RuleContext,
): ItemChanges {
  const admissions: RecordChange[] = [];
  for (const arrival of arrivals)
    admissions.push(admit(arrival, admissions.at(-1)?.conversation ?? conversation, context));
  return {
    conversation: admissions.at(-1)?.conversation,
    others: admissions.map(({ message }) => message),
    payloads: admissions.flatMap(({ payloads = [] }) => payloads),
  };
}

/** Creates a record for a message that we made ourselves, such as an end notice. It never was in the input queue. */
export function admitOwn(
  id: string,
  payload: Payload,
  context: RuleContext,
  conversation?: ConversationItem,
): RecordChange {
  const origin = { sqsMessageId: id, sender: SYSTEM, sentAt: context.now };
  const arrival = { ...arrivalOf({ payload, origin, conversation: conversation?.handle }), id };
  return admit(arrival, conversation, context);
}
