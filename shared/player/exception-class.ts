import { isAbandoned } from '../core/conversation/backlog.ts';
import { compensate } from '../core/lifecycle/commit.ts';
import type { Arrival } from '../core/message/arrival.ts';
import { reasonFor } from '../core/model/reason.ts';
import { lastErrorOf } from '../core/retry/endings.ts';
import { loadError } from '../engine/last-error.ts';
import { reportFault } from '../engine/report.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';
import type { CompensationRequest, CompensationResult, Invocation, Ports } from '../ports.ts';
import type { ExceptionClass, ExceptionClassOptions, Failure } from './api/exception-class.ts';
import type { Transaction } from './api/transaction.ts';
import { Batch } from './batch.ts';
import { byName, playCalls } from './calls.ts';
import { loadArrival } from './load-arrival.ts';
import { MessageRun } from './message-run.ts';
import { playInTransaction } from './playback.ts';

export interface ExceptionClasses extends Omit<ExceptionClassOptions, 'components'> {
  readonly components: ReadonlyMap<string, ExceptionClass>;
}

export const exceptionClassesFrom = (options: ExceptionClassOptions): ExceptionClasses => ({
  ...options,
  components: byName(options.components),
});

/**
 * Runs the exception class for a failed message. The commit needs the player's claim to be still on the record. So a
 * second Invoke commits nothing, and neither does one that finishes after the message has been declared dead.
 */
export async function playExceptionClass(
  ports: Ports,
  classes: ExceptionClasses,
  request: CompensationRequest,
  invocation: Invocation,
): Promise<CompensationResult> {
  const batch = new Batch(ports, invocation);
  try {
    return await compensateIn(batch, classes, request);
  } catch (error) {
    reportFault(batch.ports.monitor, 'The exception class will be asked again', request.id, error);
    return { status: 'busy' };
  } finally {
    batch.end();
  }
}

async function compensateIn(
  batch: Batch,
  classes: ExceptionClasses,
  { id, claim }: CompensationRequest,
): Promise<CompensationResult> {
  const unit = new UnitOfWork(batch.engine);
  const { message: record, conversation } = await unit.loadState({ id });
  if (record?.type !== 'record' || record.claim?.token !== claim || record.pendingHook?.type !== 'compensate') {
    return { status: 'settled' };
  }
  if (isAbandoned(record, conversation)) return { status: 'settled' };

  const { kind } = record.pendingHook;
  const lane = { batch, unit, handlers: classes, deliveries: [] };
  const run = new MessageRun(lane, { id, conversation: record.conversation, redelivered: false });
  const error = (await loadError(unit, record)) ?? lastErrorOf(record);
  const arrival = await loadArrival(lane, record);
  if (!arrival) return { status: 'settled' };
  const exceptionClass = exceptionClassFor(classes, arrival);
  if (!exceptionClass) return { status: 'declined' };

  const playback = await playInTransaction(run, arrival, async (tx) => {
    await exceptionClass({ kind, error, attempts: record.attempts, message: tx.message }, tx);
    return undefined;
  });
  if (playback.status === 'aborted') return { status: 'failed', reason: playback.abort.reason };
  if (playback.status === 'unplayable') return { status: 'failed', reason: playback.reason };

  try {
    const outcome = await run.change(
      ({ message, conversation }, context) =>
        message?.type === 'record' ? compensate({ message, conversation }, kind, playback.work, context) : undefined,
      { lateCall: playback.lateCall },
    );
    return outcome.status === 'failed' ? outcome : { status: 'settled', outboxes: unit.unflushed() };
  } catch (error) {
    return { status: 'interrupted', reason: reasonFor(error) };
  }
}

function exceptionClassFor(classes: ExceptionClasses, { content }: Arrival) {
  const { onMessage, finalServerRetry } = classes;
  if (content.type === 'plain' && (onMessage || finalServerRetry)) {
    return async (failure: Failure, tx: Transaction) => {
      await finalServerRetry?.(failure, tx);
      await onMessage?.(tx.message, tx);
    };
  }
  const component = content.type === 'calls' ? classes.components.get(content.envelope.component) : undefined;
  if (content.type !== 'calls' || !component) return undefined;
  return (failure: Failure, tx: Transaction) =>
    playCalls(component, content.envelope.calls, tx, (self) => component.finalServerRetry?.call(self, failure, tx));
}
