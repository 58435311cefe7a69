import { Duration } from 'aws-cdk-lib';
import {
  Alarm,
  ComparisonOperator,
  type CreateAlarmOptions,
  type IAlarmAction,
  type IMetric,
  Stats,
  TreatMissingData,
} from 'aws-cdk-lib/aws-cloudwatch';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { SQS } from '../shared/core/model/limits.ts';
import type { MetricName } from '../shared/core/model/metrics.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../shared/core/model/settings.ts';
import { waitBefore } from '../shared/core/retry/ladder.ts';
import { formatDuration, milliseconds } from './checks.ts';
import { applicationMetric } from './metrics.ts';
import type { AlarmProps } from './props.ts';
import type { OwnSettings } from './settings.ts';

export interface Alarms {
  /** Some message is dead. It counts records, which outlive their copies in the dead queue. */
  readonly deadRecords: Alarm;
  /** A message has waited too long on the input queue. It reads SQS's own figure, so it needs no function to work. */
  readonly oldestOnInput: Alarm;
  /** The player keeps returning a message to the input queue. After three receives, SQS's own figure leaves it out. */
  readonly oldestReturned: Alarm;
  /** A message has been on the ladder for longer than all its delays and attempts should take. */
  readonly oldestOnLadder: Alarm;
  readonly queueDisabled: Alarm;
  /** A circuit is open, by the breaker or by hand, so its messages wait. */
  readonly circuitOpen: Alarm;
  /** Messages or events cannot be sent. */
  readonly stuckOutboxes: Alarm;
  /** The function that reports the gauges, and finishes overdue work, keeps failing. */
  readonly supervisorFailing: Alarm;
  /** The supervisor reports nothing, as when it is throttled or not scheduled. */
  readonly supervisorSilent: Alarm;
  /** The player fails even on an empty batch. */
  readonly playerCannotStart: Alarm;
  /** The player keeps crashing, so batches go back to their queue and their age is not reported. */
  readonly playerCrashing: Alarm;
  /** Lambda keeps throttling the player, so batches go back to their queue and their age is not reported. */
  readonly playerThrottled: Alarm;
  /** This package's own code threw while it handled a message. */
  readonly internalErrors: Alarm;
  /** A handler called `tx` after it had returned, so what it meant to stage did not commit. */
  readonly lateCalls: Alarm;
}

/** At most half of SQS's retention, so that there is time to act. */
export const maxWaitMsOf = ({ maxWait }: AlarmProps = {}): number =>
  maxWait ? milliseconds('alarms.maxWait', maxWait, { minMs: MINUTE, maxMs: SQS.maxRetentionMs / 2 }) : HOUR;

interface AlarmSetup {
  readonly settings: OwnSettings;
  readonly inputQueue: IQueue;
  readonly player: IFunction;
  readonly supervisor: IFunction;
  readonly visibilityMs: number;
  readonly intervalMs: number;
  readonly maxWaitMs: number;
  readonly actions?: readonly IAlarmAction[];
}

export function createAlarms(scope: Construct, setup: AlarmSetup): Alarms {
  const { settings, inputQueue, player, supervisor, maxWaitMs, actions = [] } = setup;
  const { application } = settings;
  // Two runs of the supervisor, so that a late one leaves no period without a reading.
  const period = Duration.millis(2 * setup.intervalMs);
  const gauge = (name: MetricName) => applicationMetric(application, name, { period });

  const create = (id: string, metric: IMetric, description: string, options?: Partial<CreateAlarmOptions>) => {
    const alarm = new Alarm(scope, `${id}Alarm`, {
      metric,
      alarmDescription: `${application}: ${description}`,
      comparisonOperator: ComparisonOperator.GREATER_THAN_THRESHOLD,
      threshold: 0,
      evaluationPeriods: 1,
      // Missing data does not mean that the problem is over, so the alarm keeps its state.
      treatMissingData: TreatMissingData.IGNORE,
      ...options,
    });
    alarm.addAlarmAction(...actions);
    return alarm;
  };

  // A returned message comes back once per visibility timeout, so a period of twice that always has a reading.
  const redeliveryMs = Math.ceil((2 * setup.visibilityMs) / MINUTE) * MINUTE;
  const perRedelivery = { period: Duration.millis(redeliveryMs) };

  const ladderMs = longestLadderMs(settings);
  const notBreaching = { treatMissingData: TreatMissingData.NOT_BREACHING };
  // With periods of under an hour, an alarm may look back one day at most.
  const evaluationPeriods = Math.max(Math.floor(Math.min(maxWaitMs, DAY) / redeliveryMs), 2);
  const throughoutMaxWait = { evaluationPeriods, ...notBreaching };
  return {
    deadRecords: create('DeadRecords', gauge('DeadRecords'), 'messages are dead. Replay or discard them.'),
    oldestOnInput: create(
      'OldestOnInput',
      inputQueue.metricApproximateAgeOfOldestMessage(),
      `a message has been on the input queue for over ${formatDuration(maxWaitMs)}. SQS deletes it when its retention is over.`,
      { threshold: maxWaitMs / SECOND, ...notBreaching },
    ),
    oldestReturned: create(
      'OldestReturned',
      applicationMetric(application, 'OldestReturnedSeconds', perRedelivery),
      `a message over ${formatDuration(maxWaitMs)} old keeps going back to the input queue. Read the player's log.`,
      { threshold: maxWaitMs / SECOND, ...notBreaching },
    ),
    oldestOnLadder: create(
      'OldestOnLadder',
      gauge('OldestWaitSeconds'),
      `a message has waited ${formatDuration(maxWaitMs)} longer than the whole ladder takes.`,
      { threshold: Math.ceil((ladderMs + maxWaitMs) / SECOND) },
    ),
    queueDisabled: create('QueueDisabled', gauge('QueueDisabled'), 'the queue is off, so nothing is played.'),
    circuitOpen: create(
      'CircuitOpen',
      gauge('OpenCircuits'),
      `a circuit is open, so its messages wait. See the cause with: sqs-antidote status ${application}`,
      // The gauge is sent only while it is above zero.
      notBreaching,
    ),
    stuckOutboxes: create(
      'StuckOutboxes',
      gauge('StuckOutboxes'),
      "messages or events are not being sent. Read the supervisor's log.",
      // The supervisor counts an outbox only when it tries it, which may be just once an hour.
      { evaluationPeriods: Math.ceil(HOUR / period.toMilliseconds()) + 1, datapointsToAlarm: 1 },
    ),
    supervisorFailing: create(
      'SupervisorFailing',
      supervisor.metricErrors({ period }),
      'the supervisor keeps failing, so overdue work waits and the other alarms may be blind. Read its log.',
      { evaluationPeriods: 2, ...notBreaching },
    ),
    supervisorSilent: create(
      'SupervisorSilent',
      // Every round reports this gauge, so it serves as the heartbeat, and no further metric is billed.
      gauge('QueueDisabled').with({ statistic: Stats.SAMPLE_COUNT }),
      'the supervisor is not reporting, so the other alarms are blind. Check its schedule, throttles and log.',
      {
        comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
        threshold: 1,
        evaluationPeriods: 2,
        treatMissingData: TreatMissingData.BREACHING,
      },
    ),
    playerCannotStart: create(
      'PlayerCannotStart',
      gauge('PlayerCannotStart'),
      `the player cannot start, so messages wait. See the error with: sqs-antidote status ${application}`,
      notBreaching,
    ),
    playerCrashing: create(
      'PlayerCrashing',
      player.metricErrors(perRedelivery),
      'the player keeps crashing, so messages may be growing old unseen. Read its log.',
      throughoutMaxWait,
    ),
    playerThrottled: create(
      'PlayerThrottled',
      player.metricThrottles(perRedelivery),
      'the player keeps being throttled, so messages may be growing old unseen. Give it more concurrency.',
      throughoutMaxWait,
    ),
    internalErrors: create(
      'InternalErrors',
      applicationMetric(application, 'InternalErrors', perRedelivery),
      "sqs-antidote's own code failed while handling a message. The player's log names it.",
      notBreaching,
    ),
    lateCalls: create(
      'LateCalls',
      applicationMetric(application, 'LateCalls'),
      "a handler called tx after it had returned, so that call did not commit. The player's log names the message.",
      notBreaching,
    ),
  };
}

/** How long the ladder takes when every wait has its full jitter and every attempt runs to its timeout. */
function longestLadderMs({ ladder, handlerTimeoutMs }: OwnSettings): number {
  return ladder.retryQueues.reduce(
    (total, { queue }) => total + ladder.attemptsPerQueue * (waitBefore(ladder, queue, 1) + handlerTimeoutMs),
    ladder.inputAttempts * handlerTimeoutMs,
  );
}
