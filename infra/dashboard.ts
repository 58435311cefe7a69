import { AlarmStatusWidget, Dashboard, GraphWidget, type IMetric, MathExpression } from 'aws-cdk-lib/aws-cloudwatch';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import type { MetricName } from '../shared/core/model/metrics.ts';
import { queueName, type Rung } from '../shared/core/model/settings.ts';
import type { Alarms } from './alarms.ts';
import { applicationMetric } from './metrics.ts';
import type { Queues } from './queues.ts';

const FULL_WIDTH = 24;

interface DashboardSetup {
  readonly application: string;
  readonly queues: Queues;
  readonly player: IFunction;
  readonly alarms: Alarms | undefined;
}

export function createDashboard(scope: Construct, { application, queues, player, alarms }: DashboardSetup): Dashboard {
  const own = (...names: MetricName[]) => names.map((name) => applicationMetric(application, name, { label: name }));
  const graph = (title: string, left: IMetric[], right: IMetric[] = []) =>
    new GraphWidget({ title, left, right, width: FULL_WIDTH / 3 });
  const rungs: [Rung, IQueue][] = [['input', queues.input], ...queues.retry];
  const depths = rungs.map(([rung, queue]) => depthOf(queue, rung, queueName(application, rung)));

  // Unnamed, because a dashboard's name must be unique across regions.
  const dashboard = new Dashboard(scope, 'Dashboard');
  if (alarms) {
    dashboard.addWidgets(
      new AlarmStatusWidget({ title: application, alarms: Object.values(alarms), width: FULL_WIDTH, height: 3 }),
    );
  }
  dashboard.addWidgets(
    new GraphWidget({ title: 'Messages on the ladder', left: depths, stacked: true, width: FULL_WIDTH / 3 }),
    graph('Attempts', own('Committed', 'Aborted')),
    graph('Other endings', own('Compensated', 'DeadLettered', 'Discarded')),
  );
  dashboard.addWidgets(
    graph('Needing attention', own('DeadRecords', 'HeldConversations', 'StuckOutboxes'), own('QueueDisabled')),
    graph('Oldest message, in seconds', [
      queues.input.metricApproximateAgeOfOldestMessage({ label: 'On the input queue' }),
      applicationMetric(application, 'OldestReturnedSeconds', { label: 'Returned to the input queue' }),
      applicationMetric(application, 'OldestWaitSeconds', { label: 'On the ladder' }),
    ]),
    graph(
      'Player',
      [player.metricInvocations(), player.metricErrors(), player.metricThrottles()],
      [player.metricDuration({ statistic: 'p99' })],
    ),
  );
  return dashboard;
}

/**
 * Includes delayed messages. A ticket is delayed for most of its life, and SQS's count of visible messages leaves it
 * out.
 */
function depthOf(queue: IQueue, rung: Rung, label: string): IMetric {
  const usingMetrics = {
    [`visible_${rung}`]: queue.metricApproximateNumberOfMessagesVisible(),
    [`delayed_${rung}`]: queue.metricApproximateNumberOfMessagesDelayed(),
    [`playing_${rung}`]: queue.metricApproximateNumberOfMessagesNotVisible(),
  };
  return new MathExpression({ label, expression: Object.keys(usingMetrics).join(' + '), usingMetrics });
}
