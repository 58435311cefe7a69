import { SQS } from '../../core/model/limits.ts';
import type { Reason } from '../../core/model/reason.ts';
import { DAY, SECOND, type Settings } from '../../core/model/settings.ts';
import type { MappingState, QueueSettings } from '../../ports.ts';

/** Something that breaks a promise, or stops messages from being played. The text names the fix. */
export interface Warning {
  readonly code:
    | 'redrive-policy'
    | 'short-visibility'
    | 'short-retention'
    | 'queue-off'
    | 'mapping-off'
    | 'player-cannot-start';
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
      message: `The input queue loses a message that has waited ${Number((queue.retentionMs / DAY).toPrecision(2))} days, as one may while the queue is off. Set its retention to 14 days.`,
    };
  }
}

export function* warningsAboutPlayer(startError: Reason | undefined): Generator<Warning> {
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
