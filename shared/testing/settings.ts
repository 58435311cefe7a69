import type { CircuitBreaker } from '../core/model/settings.ts';
import { DEFAULT_PLAYER_TIMEOUT_MS, DEFAULTS, type Settings, timeoutsWithin } from '../core/model/settings.ts';
import { buildCircuitBreaker } from '../core/retry/circuit-evidence.ts';
import { buildLadder, type LadderOptions } from '../core/retry/ladder.ts';

/** The construct's settings that change behaviour, with times in milliseconds. */
export interface TestSettings
  extends Partial<
    Pick<Settings, 'fifo' | 'poisonMessages' | 'handlerTimeoutMs' | 'concurrency' | 'retentionMs' | 'maxChainLength'>
  > {
  /** @default "App" */
  readonly applicationName?: string;
  readonly retry?: LadderOptions;
  readonly circuitBreaker?: boolean | Partial<CircuitBreaker>;
  /** Makes each call take 5 ms and each transaction 15 ms, and cancels one that overlaps another on an item. */
  readonly latency?: boolean;
}

export function settingsFor(options: TestSettings, hasExceptionClass: boolean): Settings {
  const timeouts = timeoutsWithin(DEFAULT_PLAYER_TIMEOUT_MS);
  const { handlerTimeoutMs = timeouts.handlerTimeoutMs } = options;
  return {
    ...DEFAULTS,
    ...timeouts,
    application: options.applicationName ?? 'App',
    fifo: options.fifo ?? DEFAULTS.fifo,
    poisonMessages: options.poisonMessages ?? DEFAULTS.poisonMessages,
    concurrency: options.concurrency ?? DEFAULTS.concurrency,
    retentionMs: options.retentionMs ?? DEFAULTS.retentionMs,
    maxChainLength: options.maxChainLength ?? DEFAULTS.maxChainLength,
    handlerTimeoutMs,
    // Long enough for a handler to use its whole timeout, as the construct's default is.
    playerTimeoutMs: Math.max(2 * handlerTimeoutMs, handlerTimeoutMs + 2 * timeouts.commitReserveMs),
    circuitBreaker: buildCircuitBreaker(options.circuitBreaker),
    // The pause between attempts replaces a trip through SQS, which takes no time without `latency`.
    retryPauseMs: options.latency ? undefined : 0,
    ladder: buildLadder(options.retry),
    exceptionClass: hasExceptionClass ? { timeoutMs: handlerTimeoutMs } : undefined,
    connections: {},
    // Memory has no hot partitions.
    indexShards: 2,
  };
}
