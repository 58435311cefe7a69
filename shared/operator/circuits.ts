import { isMessageId } from '../core/message/message.ts';
import { SYSTEM } from '../core/model/decision.ts';
import { InvalidInputError } from '../core/model/errors.ts';
import { trimmed } from '../core/model/reason.ts';
import { closeCircuit, openCircuit } from '../core/retry/circuit.ts';
import { PLAIN_CIRCUIT } from '../core/retry/circuit-flags.ts';
import { changeCircuit } from '../engine/circuit.ts';
import type { Engine } from '../engine/engine.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';

/** Resolves to false when somebody had already opened it by hand. It takes over from the breaker's own opening. */
export function openByCommand(engine: Engine, name: string, by: string, reason = 'Opened by hand.'): Promise<boolean> {
  checkName(name);
  return changeCircuit(new UnitOfWork(engine), name, (state, context) => {
    const { open } = state.circuit;
    return open && open.by !== SYSTEM ? undefined : openCircuit(state, { by, reason: trimmed(reason, 1000) }, context);
  });
}

/** Resolves to false when it was not open. */
export function closeByCommand(engine: Engine, name: string, by: string, reason = 'Closed by hand.'): Promise<boolean> {
  checkName(name);
  return changeCircuit(new UnitOfWork(engine), name, (state, context) =>
    state.circuit.open ? closeCircuit(state, { by, reason: trimmed(reason, 1000) }, context) : undefined,
  );
}

function checkName(name: string): void {
  if (!isMessageId(name)) throw new InvalidInputError(`A circuit is named as its component is, or ${PLAIN_CIRCUIT}.`);
}
