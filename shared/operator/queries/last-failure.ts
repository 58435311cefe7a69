// The status index is written only when a message changes rung. Later attempts on that rung show only in its record.
import type { Ladder } from '../../core/model/settings.ts';
import { keys } from '../../core/table/keys.ts';
import { type MessageSummary, summaryOf } from '../../core/table/status-index.ts';
import type { Engine } from '../../engine/engine.ts';
import { UnitOfWork } from '../../engine/unit-of-work.ts';

export const lastFailureOf = ({ failedAt, lastAt }: MessageSummary): number => failedAt ?? lastAt;

/** Reads the records of those that are waiting. */
export async function withLatestAttempts(
  engine: Engine,
  summaries: readonly MessageSummary[],
): Promise<MessageSummary[]> {
  const unit = new UnitOfWork(engine);
  await unit.load(summaries.filter(({ status }) => status === 'waiting').map(({ id }) => keys.message(id)));
  return summaries.map((summary) => {
    const record = unit.message(summary.id);
    return record?.type === 'record' && record.status === 'waiting' ? summaryOf(record) : summary;
  });
}

const CANDIDATES = 3;

/** Keeps the few waiting messages that the ladder's timing says failed last, so that only those need to be read. */
export function likelyLatestFailures(
  messages: readonly MessageSummary[],
  ladder: Ladder,
  now: number,
): MessageSummary[] {
  function expectedFailureOf({ rung, lastAt }: MessageSummary): number {
    const delayMs = ladder.retryQueues.find(({ queue }) => queue === rung)?.delayMs;
    if (!delayMs) return lastAt;
    // The rung's last attempt moves the message, which the index does show.
    return lastAt + delayMs * Math.min(Math.floor(Math.max(now - lastAt, 0) / delayMs), ladder.attemptsPerQueue - 1);
  }
  return messages.toSorted((a, b) => expectedFailureOf(b) - expectedFailureOf(a)).slice(0, CANDIDATES);
}
