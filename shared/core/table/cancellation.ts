import type { Reason } from '../model/reason.ts';
import { trimmed } from '../model/reason.ts';
import type { TransactionPart } from './packing.ts';
import type { CancellationReason } from './transaction.ts';
import type { Write } from './writes.ts';
import { nameOf } from './writes.ts';

/** What a cancelled transaction says about one message's part. An `unaffected` part failed only because another did. */
export type PartOutcome =
  | { readonly type: 'unaffected' }
  /** `write` is the handler's write whose item was busy, unless one of ours was. */
  | { readonly type: 'busy' | 'faulted'; readonly reason: Reason; readonly write?: Write | undefined }
  /** One of our own items has changed since it was read. */
  | { readonly type: 'conflict' }
  | { readonly type: 'write-failed'; readonly write: Write; readonly onCondition: boolean; readonly reason: Reason };

/** Reads the positional reasons of a cancelled transaction, which are in the order of `actionsOf`. */
export function outcomesOf(
  parts: readonly TransactionPart[],
  reasons: readonly (CancellationReason | undefined)[],
): PartOutcome[] {
  const remaining = [...reasons];
  const outcomes = parts.map(({ changes }) =>
    outcomeOf(changes.writes, remaining.splice(0, changes.actions.length), remaining.splice(0, changes.writes.length)),
  );
  if (outcomes.some((outcome) => outcome.type !== 'unaffected')) return outcomes;
  const reason = remaining[0]?.reason ?? { name: 'TransactionCanceled', message: 'DynamoDB gave no reason.' };
  return outcomes.map(() => ({ type: 'busy', reason }));
}

function outcomeOf(
  writes: readonly Write[],
  ownReasons: (CancellationReason | undefined)[],
  writeReasons: (CancellationReason | undefined)[],
): PartOutcome {
  if (ownReasons.some((cancellation) => cancellation?.type === 'condition')) return { type: 'conflict' };
  // While one of our items is busy, we cannot know that this attempt still owns the message.
  const ours = ownReasons.find((cancellation) => cancellation !== undefined);
  if (ours) return { type: ours.type === 'busy' ? 'busy' : 'faulted', reason: ours.reason };

  for (const [index, write] of writes.entries()) {
    const cancellation = writeReasons[index];
    if (cancellation && cancellation.type !== 'busy') {
      const reason = blame(nameOf(write, index), cancellation.reason);
      return { type: 'write-failed', write, onCondition: cancellation.type === 'condition', reason };
    }
  }
  const busy = writeReasons.find((cancellation) => cancellation !== undefined);
  return busy
    ? { type: 'busy', reason: busy.reason, write: writes[writeReasons.indexOf(busy)] }
    : { type: 'unaffected' };
}

/** Names the write that failed in front of DynamoDB's message, which does not say. */
export const blame = (culprit: string, { name, message }: Reason): Reason => ({
  name,
  message: trimmed(`${culprit} failed: ${message}`, 1000),
});
