import { peerOf } from '../core/conversation/sequence.ts';
import type { Work } from '../core/lifecycle/commit.ts';
import type { Arrival } from '../core/message/arrival.ts';
import { messageOf } from '../core/message/message.ts';
import type { MessageState } from '../core/model/decision.ts';
import { meaningOf } from '../core/model/errors.ts';
import { type Reason, reasonFor } from '../core/model/reason.ts';
import { queueName } from '../core/model/settings.ts';
import type { Abort } from '../core/retry/abort.ts';
import { retryAfterOf } from '../core/retry/retry-after.ts';
import type { Transaction } from './api/transaction.ts';
import type { Batch } from './batch.ts';
import { TransactionBuffer } from './transaction-buffer.ts';

export type Playback =
  | { readonly status: 'played'; readonly work: Work; readonly lateCall: () => Reason | undefined }
  | { readonly status: 'aborted'; readonly abort: Abort; readonly stalled?: boolean }
  | { readonly status: 'unplayable'; readonly reason: Reason };

/** Runs user code in a transaction and against the timeout, and says how that went. It commits nothing. */
export async function playInTransaction(
  { ports, runner }: Batch,
  arrival: Arrival,
  { message: record, conversation }: MessageState,
  code: (tx: Transaction) => Promise<Partial<Work> | undefined>,
): Promise<Playback> {
  const { settings, clock, monitor } = ports;
  const { id, payload, origin } = arrival;
  const { attempts = 0, rung = 'input' } = record?.type === 'record' ? record : {};

  let lateCall: Reason | undefined;
  // Throwing would be an unhandled rejection, which ends the process for every message in it.
  const onLateCall = (error: Error) => {
    if (lateCall) return;
    lateCall = reasonFor(error);
    monitor.log('error', 'A handler used its transaction after it had returned', { messageId: id, error: lateCall });
    monitor.metrics({ LateCalls: 1 });
  };

  const result = await runner.perform(settings.handlerTimeoutMs, async (signal) => {
    const tx = new TransactionBuffer({
      settings,
      signal,
      onLateCall,
      message: messageOf(id, payload, origin, arrival.conversation),
      attempt: attempts + 1,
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
  const cause = meaningOf(thrown);
  if (cause === 'unplayable') return { status: 'unplayable', reason };
  return {
    status: 'aborted',
    abort: { cause, reason, retryAfterMs: retryAfterOf(thrown, (date) => clock.until(date)) },
  };
}
