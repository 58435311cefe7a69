import { markUncertain } from '../core/lifecycle/steps.ts';
import type { Work } from '../core/lifecycle/work.ts';
import type { Arrival } from '../core/message/arrival.ts';
import { meaningOf } from '../core/model/errors.ts';
import type { Reason } from '../core/model/reason.ts';
import { reasonFor } from '../core/model/reason.ts';
import type { Abort } from '../core/retry/abort.ts';
import type { ErrorClass } from '../core/retry/classify.ts';
import { abortFor } from '../core/retry/classify.ts';
import { InfrastructureError } from '../engine/faults.ts';
import type { Transaction } from './api/transaction.ts';
import type { LaneContext, MessageRun } from './message-run.ts';
import { throughMiddleware } from './middleware.ts';
import type { Ran } from './ran.ts';
import { TransactionBuffer } from './transaction-buffer.ts';
import { AttemptScope } from './tx/scope.ts';

export type Playback =
  | { readonly status: 'played'; readonly ran: Ran; readonly work: Work }
  | { readonly status: 'aborted'; readonly ran: Ran; readonly abort: Abort; readonly stalled?: boolean }
  | { readonly status: 'unplayable'; readonly ran: Ran; readonly reason: Reason }
  /** Another player or an operator has taken the message meanwhile. */
  | { readonly status: 'overtaken' };

/** Runs user code in a transaction and against the timeout, and says how that went. It commits nothing. */
export async function playInTransaction(
  run: MessageRun,
  arrival: Arrival,
  code: (tx: Transaction) => Promise<Partial<Work> | undefined>,
): Promise<Playback> {
  const { batch, handlers } = run.lane;
  const { settings, clock } = batch.ports;
  const scope = new AttemptScope(run, arrival);
  const { tx } = scope;

  const result = await batch.runner.perform(settings.handlerTimeoutMs, async (signal) => {
    scope.signal = signal;
    let imposed: Partial<Work> | undefined;
    try {
      imposed = await (handlers.middleware ? throughMiddleware(handlers.middleware, tx, () => code(tx)) : code(tx));
    } finally {
      if (scope.steps) await scope.steps.finished();
    }
    return imposed ? { ...scope.close(), ...imposed } : scope.close();
  });
  const { interruption } = scope;
  if (result.status === 'returned' && !interruption) return { status: 'played', ran: scope.ran(), work: result.value };

  TransactionBuffer.abandon(tx);
  if (interruption?.type === 'fault') throw interruption.error;
  if (interruption?.type === 'overtaken') return { status: 'overtaken' };
  const thrown = interruption?.error ?? ('thrown' in result ? result.thrown : undefined);
  const ran = scope.ran(thrown);
  const reason = reasonFor(thrown, arrival.payload.body);
  if (meaningOf(thrown) === 'unplayable') return { status: 'unplayable', ran, reason };
  if (result.status === 'timed-out') {
    if (scope.waits?.haveCaused(settings.handlerTimeoutMs)) {
      // Nothing is counted, but a step that is still running may have its effect.
      if (run.record?.steps?.some(({ done }) => !done)) await run.conclude(markUncertain);
      throw new InfrastructureError('A handler has timed out because DynamoDB was slow to answer tx.get or tx.once');
    }
    return { status: 'aborted', ran, abort: { cause: 'timeout', reason }, stalled: result.stalled };
  }
  const given = classify(run.lane, thrown, tx);
  return { status: 'aborted', ran, abort: { ...abortFor(thrown, given, (date) => clock.until(date)), reason } };
}

function classify({ handlers, batch }: LaneContext, thrown: unknown, tx: Transaction): ErrorClass | undefined {
  try {
    return handlers.classifyError?.(thrown, tx);
  } catch (error) {
    const fields = { messageId: tx.id, error: reasonFor(error, tx.message.body) };
    batch.ports.monitor.log('error', 'classifyError threw, so the error counts as it is', fields);
    return undefined;
  }
}
