import type { MetricName } from '../core/model/metrics.ts';
import type { Monitor } from '../ports.ts';

type Level = Parameters<Monitor['log']>[0];
type Fields = Readonly<Record<string, unknown>>;
type Values = Partial<Record<MetricName, number>>;

export class MemoryMonitor implements Monitor {
  readonly logs: { readonly level: Level; readonly message: string; readonly fields: Fields }[] = [];
  /** Each metric's sum, which suits counts such as `Committed`. */
  readonly totals: Values = {};
  /** Each metric's last value, which suits levels such as `DeadRecords`. */
  readonly latest: Values = {};

  log(level: Level, message: string, fields: Fields): void {
    this.logs.push({ level, message, fields });
  }

  metrics(values: Readonly<Values>): void {
    for (const name of Object.keys(values) as MetricName[]) {
      const value = values[name];
      if (value === undefined) continue;
      this.totals[name] = (this.totals[name] ?? 0) + value;
      this.latest[name] = value;
    }
  }
}
