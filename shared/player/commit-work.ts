import { withCancellations } from '../core/lifecycle/timers.ts';
import type { Work } from '../core/lifecycle/work.ts';
import type { Commit, MessageState, RuleContext } from '../core/model/decision.ts';
import type { Reason } from '../core/model/reason.ts';
import type { Abort } from '../core/retry/abort.ts';
import type { Read } from '../core/table/reads.ts';
import { isUnchanged } from '../core/table/reads.ts';
import type { UnitOfWork } from '../engine/unit-of-work.ts';
import type { MessageRun } from './message-run.ts';
import type { Ran } from './ran.ts';

export type WorkOutcome =
  | { readonly status: 'committed' | 'unneeded' }
  /** It ran on something that has since changed. With no `reason`, a message of this batch has changed it. */
  | { readonly status: 'lost-race'; readonly reason?: Reason | undefined }
  | { readonly status: 'failed'; readonly abort: Abort };

type CommitRule = (state: MessageState, context: RuleContext) => Commit | undefined;

/** Commits what user code has staged, and says what it means if one of its writes fails. */
export async function commitWork(
  run: MessageRun,
  { cancelled = [] }: Work,
  rule: CommitRule,
  ran?: Ran,
): Promise<WorkOutcome> {
  const { unit } = run.lane;
  if (cancelled.length > 0) await Promise.all(cancelled.map((id) => unit.loadState({ id })));
  const outcome = await run.change((state, context) => {
    const commit = rule(state, context);
    if (!commit || cancelled.length === 0) return commit;
    return withCancellations(
      commit,
      cancelled.map((id) => ({ id, ...unit.state({ id }) })),
      context,
    );
  }, ran);

  if (outcome.status === 'outdated') return { status: 'lost-race' };
  if (outcome.status !== 'failed') return outcome;
  const { reason, unmet } = outcome;
  const isRace =
    unmet &&
    (unmet.checksRead === 'only' || unmet.onConditionFailed === 'rerun' || (await hasChanged(unit, ran?.reads ?? [])));
  if (isRace) return { status: 'lost-race', reason };
  return { status: 'failed', abort: { cause: unmet?.onConditionFailed === 'reject' ? 'rejection' : 'error', reason } };
}

/** DynamoDB does not say which part of a condition failed: the handler's own, or our check of what it read. */
async function hasChanged(unit: UnitOfWork, reads: readonly Read[]): Promise<boolean> {
  const now = await Promise.all(reads.map((read) => unit.pending.getItem(read)));
  return reads.some((read, index) => !isUnchanged(read, now[index]));
}
