import type { NewPayload } from '../model/decision.ts';
import { type Decision, type RuleContext, withEffects } from '../model/decision.ts';
import {
  type BacklogEntry,
  type Counts,
  NO_COUNTS,
  type PayloadRef,
  type QueueSwitch,
  UNSAVED,
  type VersionedItem,
} from '../model/items.ts';
import { countsBetween, sum } from './counts.ts';
import { addressOf, type Key, keyOf, keys, SWITCH_COPIES } from './keys.ts';
import { rowOf } from './rows.ts';
import type { Action } from './transaction.ts';
import type { StagedWrite } from './writes.ts';

/** An action on one of our own items. */
export type OwnAction = Extract<Action, { type: 'put' | 'remove' | 'check' }>;

/** A decision, turned into the actions of a transaction. */
export interface Changes {
  readonly kind?: Decision['kind'];
  /** The decision's changed items, with their new version. */
  readonly saved: readonly VersionedItem[];
  readonly actions: readonly OwnAction[];
  readonly counts: Counts;
  readonly writes: readonly StagedWrite[];
}

export const addressIn = (action: OwnAction): string => addressOf(action.type === 'put' ? action.row.key : action.key);

export function itemsOf(decision: Decision): VersionedItem[] {
  if (decision.kind === 'housekeeping') return [decision.item];
  if (decision.kind === 'gap-skip') return [decision.conversation];
  return [decision.message, decision.conversation, ...(decision.others ?? [])].filter((item) => item !== undefined);
}

/** Several rules in one decision can make a payload that the last of them no longer needs. */
export function payloadsOf(decision: Decision): readonly NewPayload[] {
  if (!('payloads' in decision && decision.payloads?.length)) return [];
  const items = itemsOf(decision);
  return decision.payloads.filter(({ ref }) => items.some((item) => refersTo(item, ref)));
}

/**
 * Compares each item of a decision with what it was, and derives the backlog entries, running totals, payloads to store
 * or delete, and copies of the switch. That way no rule can forget one of them.
 */
export function changesOf(
  decision: Decision,
  before: (key: Key) => VersionedItem | undefined,
  context: RuleContext,
): Changes {
  const put = (item: Parameters<typeof rowOf>[0], expect?: string): OwnAction => ({
    type: 'put',
    row: rowOf(item, context.settings),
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
    const supervisorVisits = decision.kind === 'housekeeping' ? item.supervisorVisits : undefined;
    const next = withEffects(
      { ...item, version: context.token, updatedAt: context.now, supervisorVisits },
      ...erasures,
    );
    const [oldEntry, newEntry] = [entryOf(old), entryOf(item)];

    saved.push(next);
    actions.push(put(next, item.version));
    for (const ref of dropped) if (!ref.large) actions.push({ type: 'remove', key: keys.payload(ref.key) });
    if (newEntry && !oldEntry) actions.push(put(newEntry));
    if (oldEntry && !newEntry) actions.push({ type: 'remove', key: keyOf(oldEntry) });
    if (next.type === 'switch' && decision.kind !== 'housekeeping')
      actions.push(...copiesOf(next).map((copy) => put(copy)));
    counts = sum(counts, countsBetween(old, item));
  }
  if (decision.kind === 'gap-skip')
    for (const key of decision.gap) actions.push({ type: 'check', key, expect: UNSAVED });
  for (const { ref, payload } of payloadsOf(decision)) {
    if (!ref.large) actions.push(put({ type: 'payload', key: ref.key, payload }));
  }
  return { kind: decision.kind, saved, actions, counts, writes: ('writes' in decision && decision.writes) || [] };
}

function refsOf(item: VersionedItem | undefined): PayloadRef[] {
  const refs = item?.type === 'record' ? [item.payload, item.original, item.stack] : [];
  for (const effect of item?.outbox ?? []) {
    if (effect.type === 'send' && 'key' in effect.payload) refs.push(effect.payload);
  }
  return refs.filter((ref) => ref !== undefined);
}

export const refersTo = (item: VersionedItem | undefined, { key }: PayloadRef): boolean =>
  refsOf(item).some((ref) => ref.key === key);

function entryOf(item: VersionedItem | undefined): BacklogEntry | undefined {
  if (item?.type !== 'record' || item.conversation === undefined || item.position === undefined) return undefined;
  return { type: 'backlog-entry', handle: item.conversation, position: item.position, id: item.id };
}

const copiesOf = (master: QueueSwitch): QueueSwitch[] =>
  Array.from({ length: SWITCH_COPIES }, (_, index) => ({ ...master, copy: index + 1, outbox: [] }));
