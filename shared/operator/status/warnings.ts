import type { PlayerHealth } from '../../core/model/items.ts';
import { SQS } from '../../core/model/limits.ts';
import { DAY, SECOND, type Settings } from '../../core/model/settings.ts';
import type { MappingState, QueueSettings } from '../../ports.ts';
import type { CircuitStatus } from '../circuits/status.ts';

/** Something that breaks a promise, or stops messages from being played. The text names the fix. */
export interface Warning {
  readonly code:
    | 'redrive-policy'
    | 'short-visibility'
    | 'short-retention'
    | 'queue-off'
    | 'mapping-off'
    | 'player-cannot-start'
    | 'circuit-open'
    | 'rescuing';
  readonly message: string;
}

export function* warningsAboutQueue(queue: QueueSettings, settings: Settings): Generator<Warning> {
  if (queue.redrives) {
    yield {
      code: 'redrive-policy',
      message:
        'The input queue has a redrive policy, which dead-letters healthy messages under throttling. Remove it, and import what it has moved.',
    };
  }
  if (queue.visibilityMs < settings.playerTimeoutMs) {
    yield {
      code: 'short-visibility',
      message: `The input queue hides a message for ${queue.visibilityMs / SECOND} s, less than the player may run. Set its visibility timeout to twice the player's timeout.`,
    };
  }
  if (queue.retentionMs < SQS.maxRetentionMs) {
    yield {
      code: 'short-retention',
      message: `The input queue loses a message that has waited ${Number((queue.retentionMs / DAY).toPrecision(2))} days, unless the supervisor has moved it to the table. Set its retention to 14 days.`,
    };
  }
}

export function* warningsAboutCircuits(circuits: readonly CircuitStatus[]): Generator<Warning> {
  for (const { name, cause } of circuits) {
    if (!cause) continue;
    const advice = cause.byHand
      ? 'It was opened by hand, and stays so until somebody closes it.'
      : 'Fix the cause, and it closes by itself.';
    yield { code: 'circuit-open', message: `The circuit of ${name} is open, so its messages wait. ${advice}` };
  }
}

export function* warningsAboutPlayer({ startError, rescuing }: Partial<PlayerHealth> = {}): Generator<Warning> {
  if (rescuing) {
    yield {
      code: 'rescuing',
      message:
        "Nothing has been played for half of the input queue's retention, so the supervisor is moving its messages to the table. They are paused there, and play when the queue does.",
    };
  }
  if (!startError) return;
  yield {
    code: 'player-cannot-start',
    message: `The player cannot start, so messages wait. Fix it or roll it back. ${startError.name}: ${startError.message}`,
  };
}

export function* warningsAboutPolling(queueOn: boolean, mappings: readonly MappingState[]): Generator<Warning> {
  const off = mappings.filter(({ state }) => state === 'off');
  if (!queueOn) {
    yield { code: 'queue-off', message: 'The queue is off, so messages wait. Deal with the cause, then enable it.' };
  } else if (off.length > 0) {
    yield {
      code: 'mapping-off',
      message: `The queue is on, but ${off.length} of its event source mappings are off. The supervisor restarts those that it stopped. Enable any other in Lambda: ${off.map(({ id }) => id).join(', ')}.`,
    };
  }
}
