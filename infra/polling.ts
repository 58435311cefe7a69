import { SettingsError } from '../shared/core/model/errors.ts';
import { SQS } from '../shared/core/model/limits.ts';
import { defaultVisibilityMs, HOUR, MINUTE, SECOND } from '../shared/core/model/settings.ts';
import { formatDuration, milliseconds, wholeNumber } from './checks.ts';
import type { QueuedApplicationProps } from './props.ts';
import type { OwnSettings } from './settings.ts';

export const MAX_VISIBILITY_MS = 12 * HOUR;

const MAPPING = { maxBatch: 10_000, maxWindowMs: 5 * MINUTE, minConcurrency: 2, maxConcurrency: 1000 } as const;

/** How one event source mapping reads its queue. */
export interface MappingSettings {
  readonly batchSize: number;
  readonly windowMs: number;
  readonly maxConcurrency: number | undefined;
}

/** How Lambda takes messages from the queues. */
export interface Polling {
  readonly input: MappingSettings;
  /** For each retry queue. */
  readonly retry: MappingSettings;
  readonly visibilityMs: number;
  /** With less, a message could be handed out again while its player is still running. */
  readonly minVisibilityMs: number;
}

export function pollingOf(props: QueuedApplicationProps, settings: OwnSettings, playerTimeoutMs: number): Polling {
  const { batchSize, windowMs } = batchingOf(props, settings.fifo);
  const shares = shareConcurrency(props.maxConcurrency, settings.ladder.retryQueues.length);

  const minVisibilityMs = playerTimeoutMs + windowMs;
  const visibilityMs = props.visibilityTimeout
    ? milliseconds('visibilityTimeout', props.visibilityTimeout, { maxMs: MAX_VISIBILITY_MS, stepMs: SECOND })
    : defaultVisibilityMs(playerTimeoutMs) + windowMs;
  if (visibilityMs < minVisibilityMs) {
    throw new SettingsError(
      `visibilityTimeout is ${formatDuration(visibilityMs)}, less than the player's timeout and batching window. ` +
        `Use at least ${formatDuration(minVisibilityMs)}, or leave it out.`,
    );
  }
  return {
    input: { batchSize, windowMs, maxConcurrency: shares?.input },
    // A window would stretch every wait on the ladder.
    retry: { batchSize: Math.min(batchSize, SQS.maxBatch), windowMs: 0, maxConcurrency: shares?.retry },
    visibilityMs,
    minVisibilityMs,
  };
}

function batchingOf({ batchSize = SQS.maxBatch, maxBatchingWindow }: QueuedApplicationProps, fifo: boolean) {
  wholeNumber('batchSize', batchSize, MAPPING.maxBatch);
  const windowMs = maxBatchingWindow
    ? milliseconds('maxBatchingWindow', maxBatchingWindow, { minMs: 0, maxMs: MAPPING.maxWindowMs, stepMs: SECOND })
    : 0;
  if (fifo && (windowMs > 0 || batchSize > SQS.maxBatch)) {
    throw new SettingsError(
      `With fifo, Lambda takes at most ${SQS.maxBatch} messages and cannot wait for more. ` +
        'Leave out maxBatchingWindow and batchSize.',
    );
  }
  if (batchSize > SQS.maxBatch && windowMs === 0) {
    throw new SettingsError(`batchSize is ${batchSize}. Above ${SQS.maxBatch}, set a maxBatchingWindow too.`);
  }
  return { batchSize, windowMs };
}

/** Lambda limits each mapping by itself, but a connection pool feels their sum. */
function shareConcurrency(total: number | undefined, retryQueues: number) {
  if (total === undefined) return undefined;
  wholeNumber('maxConcurrency', total, MAPPING.maxConcurrency);
  const retry = Math.max(MAPPING.minConcurrency, Math.floor(total / 20));
  const input = total - retryQueues * retry;
  if (input >= MAPPING.minConcurrency) return { input, retry };
  throw new SettingsError(
    `maxConcurrency is ${total}, but Lambda gives each queue at least ${MAPPING.minConcurrency}. ` +
      `Use at least ${MAPPING.minConcurrency * (retryQueues + 1)}, list fewer retry.queues, ` +
      'or set player.reservedConcurrentExecutions instead.',
  );
}
