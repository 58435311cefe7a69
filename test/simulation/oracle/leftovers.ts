// Checks on what the table and the queues still hold when nothing is running.
import assert from 'node:assert/strict';
import { headerOf } from '../../../shared/core/message/wire.ts';
import { checkPromise } from './promise.ts';

/** Only these records may wait for an operator. */
export function isDeadOrBehindDead(record, records) {
  if (record?.status !== 'parked') return record?.status === 'dead';
  return records.some(({ conversation, status }) => conversation === record.conversation && status === 'dead');
}

export function checkHasDeadCopy(name, record, { queues }) {
  if (record?.status !== 'dead') return;
  const hasCopy = queues.messages('dead').some(({ payload }) => headerOf(payload).copyOf === record.id);
  checkPromise(1, hasCopy, `${name} has no dead copy`);
}

export async function checkNothingIsLeft({ store, queues }) {
  const { dead, held, parked, pausedBy } = await store.counts();
  assert.equal(pausedBy, undefined, 'Messages are still counted as paused');
  assert.deepEqual({ dead, held, parked }, { dead: 0, held: 0, parked: 0 }, 'The running totals are wrong');
  assert.equal(queues.messages('input').length, 0, 'The input queue is not empty');

  const items = store.items();
  const itemsOf = (wanted) => items.filter(({ type }) => type === wanted);
  assert.equal(itemsOf('backlog-entry').length, 0, 'A backlog entry is left over');
  const waiting = items.filter(
    ({ destination, status }) => destination && !['compensated', 'discarded'].includes(status),
  );
  assert.equal(waiting.length, 0, 'An outgoing message is still waiting');
  const inUse = itemsOf('record')
    .flatMap(({ payload, original, stack }) => [payload, original, stack])
    .flatMap((ref) => (ref && !ref.large ? ref.key : []));
  const stored = itemsOf('payload').map(({ key }) => key);
  assert.deepEqual(stored.toSorted(), inUse.toSorted(), 'A payload is missing, or belongs to no record');
}
