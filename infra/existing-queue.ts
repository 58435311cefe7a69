import { Annotations, Stack } from 'aws-cdk-lib';
import { CfnQueue, type IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { SQS } from '../shared/core/model/limits.ts';
import { DAY, SECOND } from '../shared/core/model/settings.ts';
import { formatDuration } from './checks.ts';

const SQS_DEFAULTS = { visibilityMs: 30 * SECOND, retentionMs: 4 * DAY } as const;

interface Needs {
  readonly fifo: boolean;
  readonly minVisibilityMs: number;
  /** When the alarm fires for a message that nobody has received. */
  readonly maxWaitMs: number | undefined;
}

/**
 * Fails the synth if the user's own queue has settings that would break a guarantee. For an imported queue, only FIFO
 * or standard can be checked.
 */
export function checkExistingQueue(scope: Construct, queue: IQueue, needs: Needs): void {
  // A validation runs last, so it sees what was set on the queue after it was handed to us.
  scope.node.addValidation({ validate: () => [...problemsWith(queue, needs)] });

  const { retentionMs } = visibleSettings(queue);
  if (retentionMs !== undefined && retentionMs < SQS.maxRetentionMs) {
    Annotations.of(scope).addWarningV2(
      'sqs-antidote:shortRetention',
      `inputQueue loses a message that has waited ${formatDuration(retentionMs)}, as one may while the queue is off. ` +
        `Set its retentionPeriod to ${formatDuration(SQS.maxRetentionMs)}.`,
    );
  }
}

function* problemsWith(queue: IQueue, { fifo, minVisibilityMs, maxWaitMs }: Needs): Generator<string> {
  const { redrives, visibilityMs, retentionMs } = visibleSettings(queue);
  if (queue.fifo !== fifo) {
    yield queue.fifo
      ? 'inputQueue is a FIFO queue. Set fifo: true.'
      : 'fifo is true, but inputQueue is a standard queue. Pass a FIFO queue, or leave out fifo.';
  }
  if (redrives) {
    yield 'inputQueue has a redrive policy, which would dead-letter healthy messages. Remove its deadLetterQueue.';
  }
  if (visibilityMs !== undefined && visibilityMs < minVisibilityMs) {
    yield `inputQueue hides a message for ${formatDuration(visibilityMs)}, less than the player's timeout and batching window. ` +
      `Set its visibilityTimeout to at least ${formatDuration(minVisibilityMs)}; six times the player's timeout is best.`;
  }
  if (retentionMs !== undefined && maxWaitMs !== undefined && retentionMs < 2 * maxWaitMs) {
    yield `inputQueue keeps a message for ${formatDuration(retentionMs)}, too short for an alarm after ${formatDuration(maxWaitMs)} ` +
      'to save it. Raise its retentionPeriod, or lower alarms.maxWait.';
  }
}

function visibleSettings(queue: IQueue): { redrives?: boolean; visibilityMs?: number; retentionMs?: number } {
  const resource = queue.node.defaultChild;
  if (!CfnQueue.isCfnQueue(resource)) return {};
  const stack = Stack.of(queue);
  const msOf = (seconds: number | undefined, defaultMs: number) => {
    const value: unknown = stack.resolve(seconds) ?? defaultMs / SECOND;
    return typeof value === 'number' ? value * SECOND : undefined;
  };
  return {
    redrives: stack.resolve(resource.redrivePolicy) !== undefined,
    visibilityMs: msOf(resource.visibilityTimeout, SQS_DEFAULTS.visibilityMs),
    retentionMs: msOf(resource.messageRetentionPeriod, SQS_DEFAULTS.retentionMs),
  };
}
