import type { Trigger } from '../../core/lifecycle/triage.ts';
import { keys } from '../../core/table/keys.ts';
import { flush, sendTicket } from '../../engine/effects.ts';
import type { LaneContext } from '../message-run.ts';
import type { Progress } from '../progress.ts';
import { RECHECK_MS } from '../progress.ts';
import { sendProbe } from './probe.ts';
import { sendWave } from './resume.ts';

/** Answers a circuit's ticket: with a probe while it is open, and with a wave of its messages afterwards. */
export async function wakeCircuit(
  { unit, batch }: LaneContext,
  name: string,
  job: Pick<Trigger, 'ticket' | 'redelivered'>,
): Promise<Progress> {
  // The supervisor sends the ticket again once messages are played.
  if (batch.storeOnly) return 'done';
  if (!batch.queueOn) return { afterMs: RECHECK_MS };

  const key = keys.circuit(name);
  await unit.load([key]);
  await flush(unit, [key], job);
  const circuit = unit.item(key);
  const { ticket } = job;
  if (!ticket || circuit?.dueAt === undefined || circuit.ticketId !== ticket.ticketId) return 'done';

  if (batch.ports.clock.now() < circuit.dueAt)
    await sendTicket(batch.engine, { type: 'ticket', ticket, rung: 'input', dueAt: circuit.dueAt });
  else if (circuit.open) await sendProbe(unit, circuit, circuit.open);
  else if (circuit.resuming) await sendWave(unit, circuit, circuit.resuming);
  return 'done';
}
