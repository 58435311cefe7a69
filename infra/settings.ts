import { Token } from 'aws-cdk-lib';
import { SettingsError } from '../shared/core/model/errors.ts';
import { type CircuitBreaker, DEFAULTS, queueName, type Settings } from '../shared/core/model/settings.ts';
import { buildCircuitBreaker } from '../shared/core/retry/circuit-evidence.ts';
import { buildLadder } from '../shared/core/retry/ladder.ts';
import { milliseconds, wholeNumber } from './checks.ts';
import type { QueuedApplicationProps } from './props.ts';
import type { Timeouts } from './timeouts.ts';

/** SQS allows 80 characters, and the dead queue's name is the longest. */
const MAX_NAME_LENGTH = 80 - queueName('', 'dead').length;

/** All of the settings but the connections, which are made after the construct is. */
export type OwnSettings = Omit<Settings, 'connections'>;

export function settingsOf(props: QueuedApplicationProps, timeouts: Timeouts): OwnSettings {
  const { retry = {}, retention, supervisor } = props;
  return {
    application: checkedName(props.applicationName),
    fifo: props.fifo ?? DEFAULTS.fifo,
    poisonMessages: poisonMessages(props.poisonMessages ?? DEFAULTS.poisonMessages),
    ladder: buildLadder({
      ...retry,
      delaysMs: retry.delays?.map((delay) => milliseconds('retry.delays', delay, { minMs: 0 })),
    }),
    circuitBreaker: circuitBreakerOf(props),
    playerTimeoutMs: timeouts.playerMs,
    handlerTimeoutMs: timeouts.handlerTimeoutMs,
    commitReserveMs: timeouts.commitReserveMs,
    exceptionClass: timeouts.exceptionClass,
    concurrency: wholeNumber('handlersPerInvocation', props.handlersPerInvocation ?? DEFAULTS.concurrency),
    retentionMs: retention ? milliseconds('retention', retention) : DEFAULTS.retentionMs,
    maxChainLength: wholeNumber('maxChainLength', props.maxChainLength ?? DEFAULTS.maxChainLength),
    graceMs: supervisor?.grace ? milliseconds('supervisor.grace', supervisor.grace) : DEFAULTS.graceMs,
    indexShards: wholeNumber('indexShards', props.indexShards ?? DEFAULTS.indexShards),
  };
}

export function checkedName(name: string): string {
  if (Token.isUnresolved(name)) throw new SettingsError('applicationName is not known until deploy. Use a literal.');
  if (typeof name === 'string' && /^[\w-]+$/.test(name) && name.length <= MAX_NAME_LENGTH) return name;
  throw new SettingsError(
    `applicationName is ${JSON.stringify(name)}. Use 1 to ${MAX_NAME_LENGTH} letters, digits, hyphens and underscores.`,
  );
}

function circuitBreakerOf({ circuitBreaker }: QueuedApplicationProps): CircuitBreaker | undefined {
  if (!circuitBreaker || circuitBreaker === true) return buildCircuitBreaker(circuitBreaker);
  const { failures, probeInterval, maxOpen } = circuitBreaker;
  return buildCircuitBreaker({
    failures,
    probeIntervalMs: probeInterval && milliseconds('circuitBreaker.probeInterval', probeInterval),
    maxOpenMs: maxOpen && milliseconds('circuitBreaker.maxOpen', maxOpen),
  });
}

function poisonMessages(policy: string): Settings['poisonMessages'] {
  if (policy === 'retry' || policy === 'disable-queue') return policy;
  throw new SettingsError(`poisonMessages is '${policy}'. Use 'retry' or 'disable-queue'.`);
}
