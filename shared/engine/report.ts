import type { DetailType } from '../core/model/events.ts';
import type { MetricName } from '../core/model/metrics.ts';
import { headline, reasonFor } from '../core/model/reason.ts';
import type { Changes } from '../core/table/changes.ts';
import type { Monitor } from '../ports.ts';
import { isInternalError } from './faults.ts';

const REPORTS: Record<DetailType, { level: 'info' | 'warn' | 'error'; metric?: MetricName }> = {
  'Transaction Aborted': { level: 'warn', metric: 'Aborted' },
  'Message Moved': { level: 'info' },
  'Message Dead Lettered': { level: 'error', metric: 'DeadLettered' },
  'Message Compensated': { level: 'warn', metric: 'Compensated' },
  'Message Discarded': { level: 'info', metric: 'Discarded' },
  'Conversation Ended': { level: 'info' },
  'Queue Disabled': { level: 'error' },
  'Circuit Opened': { level: 'error' },
  'Circuit Closed': { level: 'info' },
  'Queue Enabled': { level: 'info' },
};

/** Logs and counts what a commit has brought about, whoever made it. Events have no body, so the logs have none either. */
export function reportCommit(monitor: Monitor, { saved, kind }: Changes, stack?: string): void {
  if (kind === 'commit' || kind === 'first-commit') monitor.metrics({ Committed: 1 });
  for (const { outbox, version } of saved) {
    const lastWithError =
      stack && outbox.findLast((effect) => effect.type === 'event' && 'error' in effect.event.detail);
    for (const effect of outbox) {
      // The outbox may still hold events of earlier commits.
      if (effect.type !== 'event' || !effect.event.detail.eventId.startsWith(version)) continue;
      const { level, metric } = REPORTS[effect.event['detail-type']];
      monitor.log(level, effect.event['detail-type'], {
        ...effect.event.detail,
        ...(effect === lastWithError && { stack }),
      });
      if (metric) monitor.metrics({ [metric]: 1 });
    }
  }
}

/** Logs a failure that is not the message's own. One in our own code will not pass by itself, so it raises an alarm. */
export function reportFault(monitor: Monitor, what: string, messageId: string | undefined, error: unknown): void {
  const reason = reasonFor(error);
  const isInternal = isInternalError(error);
  monitor.log('error', what, { messageId, error: isInternal ? reason : headline(reason) });
  if (isInternal) monitor.metrics({ InternalErrors: 1 });
}
