import type { Decision, RuleContext } from '../core/model/decision.ts';
import type { CircuitState } from '../core/retry/circuit.ts';
import { blankCircuit } from '../core/retry/circuit.ts';
import { MASTER_COPY } from '../core/retry/queue-switch.ts';
import { keys } from '../core/table/keys.ts';
import type { MessageSummary } from '../core/table/status-index.ts';
import { flush, sendTicket } from './effects.ts';
import type { Engine } from './engine.ts';
import type { UnitOfWork } from './unit-of-work.ts';

type CircuitRule = (state: CircuitState, context: RuleContext) => Decision | undefined;

/** Applies a rule to a circuit and the switch, and sends what that causes. Resolves to whether it changed anything. */
export async function changeCircuit(unit: UnitOfWork, name: string, rule: CircuitRule): Promise<boolean> {
  const key = keys.circuit(name);
  await unit.load([key, keys.switch(MASTER_COPY)]);
  const { status } = await unit.update(key, (circuit = blankCircuit(name), context) =>
    rule({ circuit, master: unit.queueSwitch() }, context),
  );
  await flush(unit);
  return status === 'committed';
}

/** The message is not written, so a ticket that is lost costs nothing: it is still paused, and is found again. */
export function wakePaused(engine: Engine, { id, conversation }: MessageSummary, ticketId: string): Promise<void> {
  return sendTicket(engine, { type: 'ticket', ticket: { id, conversation, ticketId }, rung: 'input', dueAt: 0 });
}
