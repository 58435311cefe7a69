// The constants, types and helpers that the command and its console page need beside the operator itself.
// The page bundles this file, so nothing here may import Node or the AWS SDK at run time.
export type { Attribute, Attributes, Payload } from '../core/message/message.ts';
export { SettingsError } from '../core/model/errors.ts';
export type { DeathKind } from '../core/model/events.ts';
export { isFields } from '../core/model/json.ts';
export { LIMITS, SQS } from '../core/model/limits.ts';
export type { Reason } from '../core/model/reason.ts';
export { DAY, HOUR, MINUTE, queueName, RETRY_QUEUES, SECOND } from '../core/model/settings.ts';
export { PLAIN_CIRCUIT } from '../core/retry/circuit-flags.ts';
export { describeError, describeOneError } from './rules/error-text.ts';
export { LISTED_STATUSES } from './rules/statuses.ts';
