import type { Arrival } from '../core/arrival.ts';
import { compensate } from '../core/commit.ts';
import { lastErrorOf } from '../core/endings.ts';
import { isAbandoned } from '../core/line.ts';
import { reasonFor } from '../core/reason.ts';
import { reportFault } from '../engine/report.ts';
import { View } from '../engine/view.ts';
import type { CompensationRequest, CompensationResult, Invocation, Ports } from '../ports.ts';
import { Batch } from './batch.ts';
import { byName, playCalls } from './calls.ts';
import type { ExceptionClass, ExceptionClassOptions, Failure } from './component.ts';
import { playInTransaction, recall } from './playback.ts';
import { Run } from './run.ts';
import type { Transaction } from './transaction.ts';

export interface ExceptionClasses extends Omit<ExceptionClassOptions, 'components'> {
  readonly components: ReadonlyMap<string, ExceptionClass>;
}

export const exceptionClassesFrom = (options: ExceptionClassOptions): ExceptionClasses => ({
  ...options,
  components: byName(options.components),
});

/**
 * Plays a failed message against its exception class. The commit needs the player's claim to be still on the
 * record, so a second Invoke compensates nothing, and neither does one that is too late to prevent the death.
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
  const view = new View(batch.engine);
  const { message: record, conversation } = await view.situationOf({ id });
  if (record?.type !== 'record' || record.claim?.token !== claim || record.errand?.type !== 'compensate') {
    return { status: 'settled' };
  }
  if (isAbandoned(record, conversation)) return { status: 'settled' };

  const { kind } = record.errand;
  const scene = { batch, view, handlers: classes };
  const arrival = await recall(scene, record);
  if (!arrival) return { status: 'settled' };
  const standIn = standInFor(classes, arrival);
  if (!standIn) return { status: 'declined' };

  const run = new Run(scene, { id, conversation: record.conversation, redelivered: false });
  const playback = await playInTransaction(batch, arrival, run.begunIn, async (tx) => {
    await standIn({ kind, error: lastErrorOf(record), attempts: record.attempts, message: tx.message }, tx);
    return undefined;
  });
  if (playback.status === 'aborted') return { status: 'failed', reason: playback.abort.reason };
  if (playback.status === 'unplayable') return { status: 'failed', reason: playback.reason };

  try {
    const outcome = await run.decide(
      ({ message, conversation }, moment) =>
        message?.type === 'record' ? compensate({ message, conversation }, kind, playback.work, moment) : undefined,
      { lateCall: playback.lateCall },
    );
    return outcome.status === 'failed' ? outcome : { status: 'settled', outboxes: view.unflushed() };
  } catch (error) {
    return { status: 'interrupted', reason: reasonFor(error) };
  }
}

function standInFor(classes: ExceptionClasses, { content }: Arrival) {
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
