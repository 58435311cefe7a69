import { SettingsError } from '../model/errors.ts';
import { DEFAULT_DELAYS_MS, type Ladder, RETRY_QUEUES, type RetryQueue, type Rung } from '../model/settings.ts';

export interface LadderOptions {
  readonly queues?: readonly number[] | undefined;
  readonly delaysMs?: readonly number[] | undefined;
  readonly attemptsPerQueue?: number | undefined;
  readonly inputAttempts?: number | undefined;
  readonly jitter?: number | undefined;
}

/** Builds a ladder, or refuses one that cannot work. Queues take their delay from their position. */
export function buildLadder(options: LadderOptions = {}): Ladder {
  const { queues = RETRY_QUEUES, delaysMs = DEFAULT_DELAYS_MS } = options;
  const { attemptsPerQueue = 3, inputAttempts = 3, jitter = 0 } = options;

  for (const [name, attempts] of Object.entries({ inputAttempts, attemptsPerQueue })) {
    if (!Number.isInteger(attempts) || attempts < 1) {
      throw new SettingsError(`retry.${name} is ${attempts}. Use a whole number of at least 1.`);
    }
  }
  if (!(jitter >= 0 && jitter <= 1)) {
    throw new SettingsError(`retry.jitter is ${jitter}. Use a fraction from 0 to 1, such as 0.2.`);
  }
  const retryQueues = queues.map((queue, position) => {
    if (!isRetryQueue(queue) || queue <= (queues[position - 1] ?? -1)) {
      throw new SettingsError(`retry.queues is [${queues}]. List numbers from 0 to 4, each once, in rising order.`);
    }
    const delayMs = delaysMs[position];
    if (delayMs === undefined) {
      throw new SettingsError(
        `retry.delays has ${delaysMs.length} entries for ${queues.length} queues. Give one delay for each queue.`,
      );
    }
    if (!(Number.isFinite(delayMs) && delayMs >= (delaysMs[position - 1] ?? 0))) {
      throw new SettingsError('retry.delays must not shrink. List them from the shortest to the longest.');
    }
    return { queue, delayMs };
  });
  return { inputAttempts, attemptsPerQueue, retryQueues, jitter };
}

const isRetryQueue = (queue: number): queue is RetryQueue => RETRY_QUEUES.some((known) => known === queue);

const retryQueueOf = (ladder: Ladder, rung: Rung) => ladder.retryQueues.find((retryQueue) => retryQueue.queue === rung);

export const hasRung = (ladder: Ladder, rung: Rung): boolean =>
  rung === 'input' || retryQueueOf(ladder, rung) !== undefined;

/**
 * Where the next attempt happens after `failures` failures on `rung`, or nothing when the ladder is over.
 * A queue that a deploy has removed allows no further attempt, so its messages go on to the next one.
 */
export function nextRung(ladder: Ladder, rung: Rung, failures: number): Rung | undefined {
  const allowed = rung === 'input' ? ladder.inputAttempts : ladder.attemptsPerQueue;
  if (hasRung(ladder, rung) && failures < allowed) return rung;
  return ladder.retryQueues.find((retryQueue) => rung === 'input' || retryQueue.queue > rung)?.queue;
}

/** The wait before an attempt on `rung`. Jitter and `retryAfterMs` can only lengthen it. */
export function waitBefore(ladder: Ladder, rung: Rung, random: number, retryAfterMs = 0): number {
  const delayMs = retryQueueOf(ladder, rung)?.delayMs ?? 0;
  return Math.ceil(Math.max(delayMs * (1 + ladder.jitter * random), retryAfterMs));
}

/**
 * The queue that carries a ticket for a message on `rung`. A FIFO input queue cannot delay a single message, so a retry
 * queue is used for that. If there is none, no ticket is sent, and the supervisor wakes the record.
 */
export function timerQueue(ladder: Ladder, fifo: boolean, rung: Rung, waitMs: number): Rung | undefined {
  if (rung !== 'input' && hasRung(ladder, rung)) return rung;
  return fifo && waitMs > 0 ? ladder.retryQueues[0]?.queue : 'input';
}
