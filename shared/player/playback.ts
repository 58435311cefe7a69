import { peerOf } from '../core/conversation/sequence.ts';
import type { Work } from '../core/lifecycle/commit.ts';
import type { Arrival } from '../core/message/arrival.ts';
import { messageOf } from '../core/message/message.ts';
import { meaningOf } from '../core/model/errors.ts';
import { type Reason, reasonFor } from '../core/model/reason.ts';
import { queueName } from '../core/model/settings.ts';
import type { Abort } from '../core/retry/abort.ts';
import type { ErrorClass } from '../core/retry/classify.ts';
import { abortFor } from '../core/retry/classify.ts';
import type { Transaction } from './api/transaction.ts';
import type { LaneContext, MessageRun } from './message-run.ts';
import { TransactionBuffer } from './transaction-buffer.ts';

export type Playback =
  | { readonly status: 'played'; readonly work: Work; readonly lateCall: () => Reason | undefined }
  | { readonly status: 'aborted'; readonly abort: Abort; readonly stalled?: boolean }
  | { readonly status: 'unplayable'; readonly reason: Reason };

/** Runs user code in a transaction and against the timeout, and says how that went. It commits nothing. */
export async function playInTransaction(
  run: MessageRun,
  arrival: Arrival,
  code: (tx: Transaction) => Promise<Partial<Work> | undefined>,
): Promise<Playback> {
  const { ports, runner } = run.lane.batch;
  const { message: record, conversation } = run.startedIn;
  const { settings, clock, monitor } = ports;
  const { id, payload, origin } = arrival;
  const { attempts = 0, rung = 'input', error } = record?.type === 'record' ? record : {};

  let lateCall: Reason | undefined;
  // Throwing would be an unhandled rejection, which ends the process for every message in it.
  const onLateCall = (error: Error) => {
    if (lateCall) return;
    lateCall = reasonFor(error);
    monitor.log('error', 'A handler used its transaction after it had returned', { messageId: id, error: lateCall });
    monitor.metrics({ LateCalls: 1 });
  };

  let tx: TransactionBuffer | undefined;
  const result = await runner.perform(settings.handlerTimeoutMs, async (signal) => {
    tx = new TransactionBuffer({
      settings,
      signal,
      onLateCall,
      message: messageOf(id, payload, origin, arrival.conversation),
      attempt: attempts + run.earlierFailures.length + 1,
      lastError: run.earlierFailures.at(-1)?.abort.reason ?? error,
      queue: queueName(settings.application, rung),
      conversation,
      peer: conversation && peerOf(conversation, arrival),
    });
    const imposed = await code(tx);
    const work = TransactionBuffer.close(tx);
    return imposed ? { ...work, ...imposed } : work;
  });
  if (result.status === 'returned') return { status: 'played', work: result.value, lateCall: () => lateCall };

  const { thrown } = result;
  const reason = reasonFor(thrown, payload.body);
  if (result.status === 'timed-out') {
    return { status: 'aborted', abort: { cause: 'timeout', reason }, stalled: result.stalled };
  }
  if (meaningOf(thrown) === 'unplayable') return { status: 'unplayable', reason };
  const given = tx && classify(run.lane, thrown, tx);
  return { status: 'aborted', abort: { ...abortFor(thrown, given, (date) => clock.until(date)), reason } };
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
