/** The number in a retry queue's name: `App_0` to `App_4`. */
export type RetryQueue = 0 | 1 | 2 | 3 | 4;

/** One queue of the ladder: the input queue or a retry queue. */
export type Rung = 'input' | RetryQueue;

export type RungOrDead = Rung | 'dead';

/** The retry schedule: the queues that a failing message moves through, and its attempts on each. */
export interface Ladder {
  readonly inputAttempts: number;
  readonly attemptsPerQueue: number;
  /** The retry queues that exist, in rising order, each with its wait before every attempt. */
  readonly retryQueues: readonly { readonly queue: RetryQueue; readonly delayMs: number }[];
  /** Lengthens each wait by a random fraction of itself, up to this much. 0.2 turns 60 s into 60 to 72 s. */
  readonly jitter: number;
}

export interface CircuitBreaker {
  /** How many new messages in a row must fail for a circuit to open. */
  readonly failures: number;
  readonly probeIntervalMs: number;
  /** After this long a circuit closes, and its messages go on up the ladder. */
  readonly maxOpenMs: number;
}

/** Everything that the rules depend on. The construct and the test kit each make one. */
export interface Settings {
  readonly application: string;
  readonly fifo: boolean;
  readonly poisonMessages: 'retry' | 'disable-queue';
  readonly ladder: Ladder;
  readonly circuitBreaker?: CircuitBreaker | undefined;
  /** The pause between attempts within one invocation. By default, about what a trip through SQS takes. */
  readonly retryPauseMs?: number | undefined;
  readonly playerTimeoutMs: number;
  readonly handlerTimeoutMs: number;
  /** Time that an invocation keeps back, after the last handler's timeout, to commit and send. */
  readonly commitReserveMs: number;
  /** How many handlers one invocation runs at a time. */
  readonly concurrency: number;
  /** Present when there is an exception-class Lambda. `timeoutMs` is that function's own timeout. */
  readonly exceptionClass?: { readonly timeoutMs: number };
  /** How long receipts, discarded messages and ended conversations are remembered. */
  readonly retentionMs: number;
  readonly maxChainLength: number;
  /** How long something may be overdue before the supervisor steps in. */
  readonly graceMs: number;
  /** How many partitions of each index are written to. Reads cover `shardsToRead`. */
  readonly indexShards: number;
  /** The input queue URL of each application that the stack connected to this one. */
  readonly connections: Readonly<Record<string, string>>;
}

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const RETRY_QUEUES: readonly RetryQueue[] = [0, 1, 2, 3, 4];
export const DEFAULT_DELAYS_MS: readonly number[] = [1, 2, 4, 8, 16].map((minutes) => minutes * MINUTE);

export const DEFAULTS = {
  fifo: false,
  poisonMessages: 'retry',
  concurrency: 100,
  retentionMs: 14 * DAY,
  maxChainLength: 100,
  graceMs: MINUTE,
  indexShards: 16,
} as const satisfies Partial<Settings>;

/** With 30% of poison, 20 failures in a row come once in 40,000 million messages. */
export const DEFAULT_CIRCUIT_BREAKER: CircuitBreaker = { failures: 20, probeIntervalMs: 30 * SECOND, maxOpenMs: DAY };

export const DEFAULT_RETRY_PAUSE_MS = 50;

export const DEFAULT_PLAYER_TIMEOUT_MS = MINUTE;

/** Divides up a function's timeout. Of 60 s, a handler gets 30 s, and 6 s are kept for the commit. */
export function timeoutsWithin(functionTimeoutMs: number): Pick<Settings, 'handlerTimeoutMs' | 'commitReserveMs'> {
  return {
    handlerTimeoutMs: functionTimeoutMs / 2,
    commitReserveMs: Math.min(functionTimeoutMs / 10, 10 * SECOND),
  };
}

/** The name that people see. A FIFO input queue's real name also ends in `.fifo`. */
export function queueName(application: string, queue: RungOrDead): string {
  if (queue === 'input') return application;
  return queue === 'dead' ? `${application}_DeadQueue` : `${application}_${queue}`;
}

/** A throttled batch that comes back costs no attempt, so Lambda's advice of six timeouts would only delay recovery. */
export const defaultVisibilityMs = (playerTimeoutMs: number): number => 2 * playerTimeoutMs;
