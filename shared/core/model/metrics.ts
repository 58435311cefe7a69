export type MetricName =
  | 'Committed'
  | 'Aborted'
  | 'Compensated'
  | 'DeadLettered'
  | 'Discarded'
  | 'InternalErrors'
  | 'LateCalls'
  | 'DeadRecords'
  | 'HeldConversations'
  | 'OldestReturnedSeconds'
  | 'OldestWaitSeconds'
  | 'PlayerCannotStart'
  | 'OpenCircuits'
  | 'QueueDisabled'
  | 'StuckOutboxes';

export type Metrics = Partial<Record<MetricName, number>>;

/** Adds counts up, since one log line for many costs less than one for each. */
export function addMetrics(totals: Metrics, values: Readonly<Metrics>): void {
  for (const name of Object.keys(values) as MetricName[]) totals[name] = (totals[name] ?? 0) + (values[name] ?? 0);
}
