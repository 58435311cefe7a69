import type { Counts, QueueSwitch } from '../core/model/items.ts';
import { SECOND } from '../core/model/settings.ts';
import type { Ports } from '../ports.ts';

export function reportGauges(ports: Ports, queueSwitch: QueueSwitch, counts: Counts, since: number | undefined): void {
  const open = queueSwitch.circuits?.filter((circuit) => circuit.open).length ?? 0;
  ports.monitor.metrics({
    DeadRecords: counts.dead,
    HeldConversations: counts.held,
    OldestWaitSeconds: since === undefined ? 0 : Math.round((ports.clock.now() - since) / SECOND),
    QueueDisabled: queueSwitch.on ? 0 : 1,
    // CloudWatch bills a metric only for the hours in which it is sent.
    OpenCircuits: open || undefined,
  });
}
