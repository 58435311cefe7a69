import { checkPromise } from './promise.ts';

const EVENT_FOR = {
  aborted: 'Transaction Aborted',
  moved: 'Message Moved',
  died: 'Message Dead Lettered',
  compensated: 'Message Compensated',
  discarded: 'Message Discarded',
};

/** Each abort, move and ending in a record's history has one event, whose repeats are all alike. */
export function checkAnnounced({ name, id, history }, { bus }) {
  const byEventId = new Map();
  for (const event of bus.events.filter(({ detail }) => detail.messageId === id)) {
    const first = byEventId.get(event.detail.eventId);
    if (first) checkPromise(6, JSON.stringify(first) === JSON.stringify(event), `two events of ${name} share an id`);
    else byEventId.set(event.detail.eventId, event);
  }
  for (const [type, detailType] of Object.entries(EVENT_FOR)) {
    const happened = history.filter((entry) => entry.type === type).length;
    const announced = [...byEventId.values()].filter((event) => event['detail-type'] === detailType).length;
    checkPromise(6, happened === announced, `${name} was ${type} ${happened} times, and ${announced} were announced`);
  }
}
