import { type Decision, type Moment, withEffects } from './decision.ts';
import {
  type Counts,
  NO_COUNTS,
  type PayloadRef,
  type QueueSwitch,
  type Slot,
  UNSAVED,
  type VersionedItem,
} from './items.ts';
import { type Key, keyOf, keys, rowOf, SWITCH_COPIES } from './layout.ts';
import type { Action } from './transaction.ts';
import type { Write } from './writes.ts';

/** A decision as the table will see it. */
export interface Changes {
  /** The decision's changed items, with their new version. */
  readonly saved: readonly VersionedItem[];
  readonly actions: readonly Extract<Action, { type: 'put' | 'remove' | 'check' }>[];
  readonly counts: Counts;
  readonly writes: readonly Write[];
  readonly firstDelivery: boolean;
  /** Whether a message is committed by it. */
  readonly commits?: boolean;
}

type OwnAction = Changes['actions'][number];

export const itemsOf = ({ message, conversation, queueSwitch, others = [] }: Decision): VersionedItem[] =>
  [message, conversation, queueSwitch, ...others].filter((item) => item !== undefined);

/**
 * Works out all that follows from a decision, by comparing each item with what it was: slots, running totals,
 * payloads to store or drop, and copies of the switch. So no rule has to remember any of them.
 */
export function changesOf(
  decision: Decision,
  before: (key: Key) => VersionedItem | undefined,
  moment: Moment,
): Changes {
  const put = (item: Parameters<typeof rowOf>[0], expect?: string): OwnAction => ({
    type: 'put',
    row: rowOf(item, moment.settings),
    expect,
  });
  const saved: VersionedItem[] = [];
  const actions: OwnAction[] = [];
  let counts = NO_COUNTS;

  for (const item of itemsOf(decision)) {
    const key = keyOf(item);
    const old = before(key);
    if (item === old) {
      actions.push({ type: 'check', key, expect: item.version });
      continue;
    }
    const dropped = refsOf(old).filter((ref) => !refersTo(item, ref));
    const erasures = dropped.filter((ref) => ref.large).map(({ key }) => ({ type: 'erase', key }) as const);
    const nudges = decision.housekeeping ? item.nudges : undefined;
    const next = withEffects({ ...item, version: moment.token, updatedAt: moment.now, nudges }, ...erasures);
    const [oldSlot, slot] = [slotOf(old), slotOf(item)];

    saved.push(next);
    actions.push(put(next, item.version));
    for (const ref of dropped) if (!ref.large) actions.push({ type: 'remove', key: keys.payload(ref.key) });
    if (slot && !oldSlot) actions.push(put(slot));
    if (oldSlot && !slot) actions.push({ type: 'remove', key: keyOf(oldSlot) });
    if (next.type === 'switch' && !decision.housekeeping) actions.push(...copiesOf(next).map((copy) => put(copy)));
    counts = sum(counts, countsBetween(old, item));
  }
  for (const key of decision.vacant ?? []) actions.push({ type: 'check', key, expect: UNSAVED });
  for (const { ref, payload } of decision.stowed ?? []) {
    if (!ref.large) actions.push(put({ type: 'payload', key: ref.key, payload }));
  }
  const { writes = [], firstDelivery = false, message } = decision;
  const old = message && before(keyOf(message));
  const commits =
    firstDelivery || (message?.status === 'committed' && old?.type === 'record' && old.status !== 'committed');
  return { saved, actions, counts, writes, firstDelivery, commits };
}

function refsOf(item: VersionedItem | undefined): PayloadRef[] {
  const refs = item?.type === 'record' ? [item.payload, item.original] : [];
  for (const effect of item?.outbox ?? []) {
    if (effect.type === 'send' && 'key' in effect.payload) refs.push(effect.payload);
  }
  return refs.filter((ref) => ref !== undefined);
}

export const refersTo = (item: VersionedItem | undefined, { key }: PayloadRef): boolean =>
  refsOf(item).some((ref) => ref.key === key);

function slotOf(item: VersionedItem | undefined): Slot | undefined {
  if (item?.type !== 'record' || item.conversation === undefined || item.position === undefined) return undefined;
  return { type: 'slot', handle: item.conversation, position: item.position, id: item.id };
}

const copiesOf = (master: QueueSwitch): QueueSwitch[] =>
  Array.from({ length: SWITCH_COPIES }, (_, index) => ({ ...master, copy: index + 1, outbox: [] }));

function countsBetween(old: VersionedItem | undefined, next: VersionedItem): Counts {
  const change = (test: (item: VersionedItem) => boolean) =>
    Number(test(next)) - Number(old !== undefined && test(old));
  const dead = change((item) => item.type === 'record' && item.status === 'dead');
  return {
    dead,
    held: change((item) => item.type === 'conversation' && item.line.length > 0),
    parked: change((item) => item.type === 'record' && item.status === 'parked'),
    staleCopies: dead < 0 ? 1 : 0,
  };
}

export const sum = (a: Counts, b: Counts): Counts => ({
  dead: a.dead + b.dead,
  held: a.held + b.held,
  parked: a.parked + b.parked,
  staleCopies: a.staleCopies + b.staleCopies,
});

export const isZero = (counts: Counts): boolean => Object.values(counts).every((count) => count === 0);
