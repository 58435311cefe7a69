export { SettingsError } from '../shared/core/model/errors.ts';
export type { DetailType } from '../shared/core/model/events.ts';
export type { MetricName } from '../shared/core/model/metrics.ts';
export type { Alarms } from './alarms.ts';
export type { IQueuedApplication } from './application-base.ts';
export type {
  AlarmProps,
  CircuitBreakerProps,
  HandlerProps,
  QueuedApplicationAttributes,
  QueuedApplicationProps,
  RetryProps,
  SupervisorProps,
} from './props.ts';
export { QueuedApplication } from './queued-application.ts';
