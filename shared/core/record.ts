import { type Arrival, arrivalOf, componentOf } from './arrival.ts';
import { type Case, type Decision, type Moment, SYSTEM, stow, withEffects } from './decision.ts';
import type { AboutMessage } from './events.ts';
import { type ConversationItem, FRESH, type HistoryEntry, type MessageItem, type MessageRecord } from './items.ts';
import { LIMITS } from './limits.ts';
import { isHeld, joinLine } from './line.ts';
import { digestOf, type Payload } from './message.ts';
import { takeIn } from './sequence.ts';
import { type Place, queueName } from './settings.ts';
import { contentOf } from './wire.ts';

/** Gives a message a record, and with it a place in its conversation's line. */
export function admit(arrival: Arrival, conversation: ConversationItem | undefined, moment: Moment): Case {
  // Each try at taking one message in writes the same object, so those that fail leave none behind.
  const key = digestOf(JSON.stringify([arrival.id, arrival.origin.sqsMessageId]));
  const stowed = { ...stow(arrival.payload, key), reusable: arrival.origin.sender !== SYSTEM };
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
      position: conversation?.line.tail,
      payload: stowed.ref,
      rung: 'input',
      attempts: 0,
      attemptsOnRung: 0,
      dueAt: moment.now,
      history: [],
    },
    conversation: conversation && joinLine(takeIn(conversation, arrival, moment.now), moment.now),
    stowed: [stowed],
  };
}

/** Admits several messages of one conversation, in order. */
export function admitAll(
  arrivals: readonly Arrival[],
  conversation: ConversationItem | undefined,
  moment: Moment,
): Decision {
  const cases: Case[] = [];
  for (const arrival of arrivals) cases.push(admit(arrival, cases.at(-1)?.conversation ?? conversation, moment));
  return {
    conversation: cases.at(-1)?.conversation,
    others: cases.map(({ message }) => message),
    stowed: cases.flatMap(({ stowed = [] }) => stowed),
  };
}

/** A record for a message that starts here, and not in the input queue. */
export function admitOwn(id: string, payload: Payload, moment: Moment, conversation?: ConversationItem): Case {
  const origin = { sqsMessageId: id, sender: SYSTEM, sentAt: moment.now };
  const arrival = { ...arrivalOf({ payload, origin, conversation: conversation?.handle }), id };
  return admit(arrival, conversation, moment);
}

export const isFinished = ({ status }: Pick<MessageItem, 'status'>): boolean =>
  status === 'committed' || status === 'compensated' || status === 'discarded';

/** Whether a body is the record's own, as it is now or as it arrived. */
export const hasBody = ({ payload, original }: MessageRecord, digest: string): boolean =>
  digest === payload.digest || digest === original?.digest;

export const claimOf = (message: MessageItem | undefined) => (message?.type === 'record' ? message.claim : undefined);

/** When the record's next step may happen: its errand if it has one, and otherwise its next attempt. */
export const nextStepAt = (record: MessageRecord): number => (record.errand ?? record).dueAt;

/** The last replay or move that somebody ordered. */
export const lastOrderOf = ({ history }: MessageRecord): HistoryEntry | undefined =>
  history.findLast((entry) => entry.type === 'moved' && entry.by !== undefined);

export const placeOf = (record: MessageRecord): Place => (record.status === 'dead' ? 'dead' : record.rung);

export function ticketFor(record: MessageRecord, turn: string) {
  const ticket = { id: record.id, conversation: record.conversation, turn };
  return { type: 'ticket', ticket, rung: record.errand ? 'input' : record.rung, dueAt: nextStepAt(record) } as const;
}

/** Sends a new ticket for the record's next step. Older tickets become stale. */
export function withTicket(record: MessageRecord, { token }: Moment): MessageRecord {
  return withEffects({ ...record, turn: token }, ticketFor(record, token));
}

/** Leaves a record to wait for its next step, with a ticket on the way. */
export function schedule(current: Case, change: Partial<MessageRecord>, moment: Moment): Case {
  return {
    ...current,
    message: withTicket({ ...current.message, status: 'waiting', claim: undefined, ...change }, moment),
  };
}

/** Takes a lease that lasts as long as the invocation can. A claim that is still on the record has run out. */
export function claim(current: Case, alone: boolean, deadline: number, { token }: Moment): Case {
  const { message } = current.message.claim ? suspect(current) : current;
  const lease = { token, alone, until: deadline + LIMITS.clockSkewMs };
  return { ...current, message: { ...message, status: 'waiting', claim: lease } };
}

/** A run was cut short in company. Nobody is charged, but nobody knows how far it got, or whose fault it was. */
export function suspect(current: Case): Case {
  const uncertain = current.message.uncertain || !current.message.errand;
  return { ...current, message: { ...current.message, claim: undefined, suspect: true, uncertain } };
}

/** Gives a claim back unused, so that it is not taken for a crash. */
export const unclaim = (record: MessageRecord): Case => ({ message: { ...record, claim: undefined } });

const HISTORY = { first: 10, last: 50 } as const;

/** Adds to the history. A very long one keeps its start and its end, so that the item stays small. */
export function remember(record: MessageRecord, entry: HistoryEntry): MessageRecord {
  const history = [...record.history, entry];
  if (history.length > HISTORY.first + 1 + HISTORY.last) {
    const [gap] = history.splice(HISTORY.first, 2);
    const entries = (gap?.type === 'omitted' ? gap.entries : 1) + 1;
    history.splice(HISTORY.first, 0, { type: 'omitted', at: gap?.at ?? entry.at, entries });
  }
  return { ...record, history };
}

/** The fields that every event about a message has. */
export function about(record: MessageRecord, { settings }: Moment): AboutMessage & { from: string } {
  const { id: messageId, component, conversation, attempts: attempt } = record;
  return { messageId, component, conversation, attempt, from: queueName(settings.application, placeOf(record)) };
}

/** Replaces the payload. The first one is kept for as long as the record is. */
export function edit(current: Case, payload: Payload, by: string, moment: Moment): Case {
  const { message } = current;
  const stowed = stow(payload, `${moment.token}-edit`);
  const edited = {
    ...message,
    payload: stowed.ref,
    original: message.original ?? message.payload,
    component: componentOf(contentOf(payload)),
  };
  return {
    ...current,
    message: remember(edited, { type: 'edited', at: moment.now, by }),
    stowed: [...(current.stowed ?? []), stowed],
  };
}
