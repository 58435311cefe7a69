import type { Monitor } from '../ports.ts';
import { METRIC_NAMESPACE } from './deployment.ts';

// Not console.log, whose prefix in Lambda would stop CloudWatch from reading the line as JSON.
const toStandardOutput = (line: string) => void process.stdout.write(line);

/**
 * JSON log lines, and metrics in CloudWatch's embedded format, which needs no call.
 * Powertools' logger and metrics would do the same, and lengthen every cold start.
 */
export function cloudWatchMonitor(application: string, write: (line: string) => void = toStandardOutput): Monitor {
  const print = (entry: object) => write(`${JSON.stringify(entry)}\n`);

  return {
    log(level, message, fields) {
      const heading = { level: level.toUpperCase(), message, timestamp: new Date().toISOString(), application };
      // The heading is spread twice, so that its keys come first and no field overwrites them.
      print({ ...heading, ...fields, ...heading });
    },

    metrics(values) {
      const Metrics = Object.entries(values)
        .filter(([, value]) => value !== undefined)
        .map(([Name]) => ({ Name, Unit: Name.endsWith('Seconds') ? 'Seconds' : 'Count' }));
      if (Metrics.length === 0) return;
      const CloudWatchMetrics = [{ Namespace: METRIC_NAMESPACE, Dimensions: [['application']], Metrics }];
      print({ level: levelThatIsKept(), _aws: { Timestamp: Date.now(), CloudWatchMetrics }, application, ...values });
    },
  };
}

/** With JSON logging, Lambda takes a line with no level for INFO, and drops it if the function's level is higher. */
function levelThatIsKept(): string | undefined {
  const level = process.env.AWS_LAMBDA_LOG_LEVEL;
  return level === 'WARN' || level === 'ERROR' || level === 'FATAL' ? level : undefined;
}
