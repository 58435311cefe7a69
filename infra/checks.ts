import { Duration } from 'aws-cdk-lib';
import { SettingsError } from '../shared/core/model/errors.ts';

/** A time as people write it, such as `1 minute 30 seconds`. */
export const formatDuration = (ms: number): string => Duration.millis(Math.ceil(ms)).toHumanString();

export function wholeNumber(name: string, value: number, max = Number.POSITIVE_INFINITY): number {
  if (Number.isInteger(value) && value >= 1 && value <= max) return value;
  const range = Number.isFinite(max) ? `from 1 to ${max}` : 'of at least 1';
  throw new SettingsError(`${name} is ${value}. Use a whole number ${range}.`);
}

interface Bounds {
  /** @default 1 */
  readonly minMs?: number;
  readonly maxMs?: number;
  /** The unit that the service counts in. */
  readonly stepMs?: number;
}

/** Times are compared and divided at synth, so a duration must not be a CloudFormation token. */
export function milliseconds(name: string, duration: Duration, { minMs = 1, maxMs, stepMs }: Bounds = {}): number {
  if (duration.isUnresolved()) throw new SettingsError(`${name} is not known until deploy. Use a literal Duration.`);
  const ms = duration.toMilliseconds({ integral: false });
  const refusal = (fix: string) => new SettingsError(`${name} is ${formatDuration(ms)}. ${fix}.`);
  if (ms < minMs) throw refusal(`Use at least ${formatDuration(minMs)}`);
  if (maxMs !== undefined && ms > maxMs) throw refusal(`Use at most ${formatDuration(maxMs)}`);
  if (stepMs !== undefined && ms % stepMs !== 0) throw refusal(`Use a multiple of ${formatDuration(stepMs)}`);
  return ms;
}
