import { Metric, type MetricOptions, Stats } from 'aws-cdk-lib/aws-cloudwatch';
import { METRIC_NAMESPACE } from '../shared/aws/deployment.ts';
import type { MetricName } from '../shared/core/model/metrics.ts';

/** Counts are summed. Gauges, which the supervisor reports on each run, are not. */
const STATISTICS: Record<MetricName, string> = {
  Committed: Stats.SUM,
  Aborted: Stats.SUM,
  Compensated: Stats.SUM,
  DeadLettered: Stats.SUM,
  Discarded: Stats.SUM,
  InternalErrors: Stats.SUM,
  LateCalls: Stats.SUM,
  DeadRecords: Stats.MAXIMUM,
  HeldConversations: Stats.MAXIMUM,
  OldestReturnedSeconds: Stats.MAXIMUM,
  OldestWaitSeconds: Stats.MAXIMUM,
  PlayerCannotStart: Stats.MAXIMUM,
  OpenCircuits: Stats.MAXIMUM,
  QueueDisabled: Stats.MAXIMUM,
  StuckOutboxes: Stats.MAXIMUM,
};

export const applicationMetric = (application: string, name: MetricName, options?: MetricOptions): Metric =>
  new Metric({
    namespace: METRIC_NAMESPACE,
    metricName: name,
    dimensionsMap: { application },
    statistic: STATISTICS[name],
    ...options,
  });
