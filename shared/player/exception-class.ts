import { isAbandoned } from '../core/conversation/backlog.ts';
import { compensate } from '../core/lifecycle/commit.ts';
import { stepsSoFar } from '../core/lifecycle/steps.ts';
import type { Arrival } from '../core/message/arrival.ts';
import { componentOf } from '../core/message/arrival.ts';
import type { RoutedCall } from '../core/message/route.ts';
import type { Destination } from '../core/model/items.ts';
import { LIMITS } from '../core/model/limits.ts';
import type { Reason } from '../core/model/reason.ts';
import { reasonFor } from '../core/model/reason.ts';
import { lastErrorOf } from '../core/retry/endings.ts';
import { loadError } from '../engine/last-error.ts';
import { reportFault } from '../engine/report.ts';
import { backoff } from '../engine/retries.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';
import type { CompensationRequest, CompensationResult, Invocation, Ports } from '../ports.ts';
import type { ExceptionClass, ExceptionClassOptions, Failure } from './api/exception-class.ts';
import type { Transaction } from './api/transaction.ts';
import { Batch } from './batch.ts';
import { byName, playCalls } from './calls.ts';
import { commitWork } from './commit-work.ts';
import { contentToPlay } from './dispatch.ts';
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
  const batch = new Batch(ports, invocation, { handlers: classes });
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
  { id, claim, call }: CompensationRequest,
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
  const code =
    kind === 'undeliverable'
      ? forRefusedSend(classes, record.destination, error)
      : forFailedMessage(classes, arrival, call, { kind, error, attempts: record.attempts, ...stepsSoFar(record) });
  if (!code) return { status: 'declined' };

  for (let runs = 1; ; runs++) {
    const playback = await playInTransaction(run, arrival, async (tx) => void (await code(tx)));
    if (playback.status === 'overtaken') return { status: 'settled' };
    if (playback.status === 'aborted') return { status: 'failed', reason: playback.abort.reason };
    if (playback.status === 'unplayable') return { status: 'failed', reason: playback.reason };

    try {
      const { work, ran } = playback;
      const outcome = await commitWork(
        run,
        work,
        ({ message, conversation }, context) =>
          message?.type === 'record' ? compensate({ message, conversation }, kind, work, context) : undefined,
        ran,
      );
      if (outcome.status === 'failed') return { status: 'failed', reason: outcome.abort.reason };
      if (outcome.status !== 'lost-race') return { status: 'settled', outboxes: unit.unflushed() };
      await backoff(batch.ports, Math.min(runs, 3));
      // The function's time is all one run's, so a rerun gets what is left, if that is as much as this run took.
      if (runs === LIMITS.rerunsPerAttempt || !batch.hasTimeFor(2 * (batch.ports.clock.now() - ran.startedAt))) {
        return { status: 'interrupted', reason: outcome.reason ?? LOST_RACE };
      }
    } catch (error) {
      return { status: 'interrupted', reason: reasonFor(error) };
    }
  }
}

const LOST_RACE = { name: 'ContentionError', message: 'An item that it had read has changed.' };

type Code = (tx: Transaction) => unknown;

function forRefusedSend(classes: ExceptionClasses, to: Destination | undefined, error: Reason): Code | undefined {
  const hook = classes.components.get(to?.senderComponent ?? '')?.finalClientRetry ?? classes.finalClientRetry;
  return hook && ((tx) => hook({ error, message: tx.message, to: to?.queueUrl, senderId: to?.senderId }, tx));
}

function forFailedMessage(
  { components, onMessage, finalServerRetry }: ExceptionClasses,
  arrival: Arrival,
  routed: RoutedCall | undefined,
  facts: Omit<Failure, 'message'>,
): Code | undefined {
  const { content } = arrival;
  const component = components.get(routed?.component ?? componentOf(content) ?? '');
  const failureFor = ({ message }: Transaction): Failure => ({ ...facts, message });
  if (component) {
    return (tx) => {
      const played = contentToPlay(arrival);
      const calls = played.type === 'calls' ? played.envelope.calls : routed ? [structuredClone(routed)] : [];
      return playCalls(component, calls, tx, (self) => component.finalServerRetry?.call(self, failureFor(tx), tx));
    };
  }
  if (content.type !== 'plain' || !(onMessage || finalServerRetry)) return undefined;
  return async (tx) => {
    await finalServerRetry?.(failureFor(tx), tx);
    await onMessage?.(tx.message, tx);
  };
}
