import { isMessageId } from '../../core/message/message.ts';
import { type ItemChanges, type RuleContext, SYSTEM } from '../../core/model/decision.ts';
import { InvalidInputError } from '../../core/model/errors.ts';
import type { Circuit } from '../../core/model/items.ts';
import { blankCircuit, type CircuitState, closeCircuit, openCircuit } from '../../core/retry/circuit.ts';
import { PLAIN_CIRCUIT } from '../../core/retry/circuit-flags.ts';
import { MASTER_COPY } from '../../core/retry/queue-switch.ts';
import { keys } from '../../core/table/keys.ts';
import type { Engine } from '../../engine/engine.ts';
import { UnitOfWork } from '../../engine/unit-of-work.ts';
import { already, because, type CommandResult, done } from '../commands/result.ts';
import { checkCircuitUnchanged } from '../commands/seen.ts';
import { storeAndFlush } from '../commands/store.ts';
import { storedReason } from '../input.ts';

export interface CircuitOptions {
  /** A component's name, or `onMessage`. */
  readonly name: string;
  readonly reason?: string | undefined;
}

export interface CloseOptions extends CircuitOptions {
  /** `since` from `status`. The command is refused if the circuit has been opened again since. */
  readonly openSince?: number | undefined;
}

/** It takes over from the breaker's own opening, so that the circuit neither probes nor expires. */
export function openByCommand(engine: Engine, name: string, by: string, reason?: string): Promise<CommandResult> {
  const cause = { by, reason: storedReason(reason || 'Opened by hand.') };
  return applyToCircuit(engine, name, {
    rule(state, context) {
      const { open } = state.circuit;
      return open && open.by !== SYSTEM ? undefined : openCircuit(state, cause, context);
    },
    done: () => `The circuit of ${name} is open. Its messages wait, uncounted, until somebody closes it.`,
    unneeded: (circuit) =>
      `The circuit of ${name} was already open: ${circuit?.open?.by} opened it${because(circuit?.open?.reason)}. Your reason was not kept.`,
  });
}

export function closeByCommand(
  engine: Engine,
  name: string,
  by: string,
  { reason, openSince }: Omit<CloseOptions, 'name'> = {},
): Promise<CommandResult> {
  const cause = { by, reason: storedReason(reason || 'Closed by hand.') };
  return applyToCircuit(engine, name, {
    rule(state, context) {
      checkCircuitUnchanged(state.circuit, openSince);
      return state.circuit.open ? closeCircuit(state, cause, context) : undefined;
    },
    done: (queueOn) =>
      `The circuit of ${name} is closed. Its paused messages resume, oldest first${queueOn ? '' : ', once the queue is turned on'}.`,
    unneeded: () => `The circuit of ${name} was not open.`,
  });
}

interface CircuitCommand {
  rule(state: CircuitState, context: RuleContext): ItemChanges | undefined;
  done(queueOn: boolean): string;
  unneeded(circuit: Circuit | undefined): string;
}

async function applyToCircuit(engine: Engine, name: string, command: CircuitCommand): Promise<CommandResult> {
  if (!isMessageId(name)) throw new InvalidInputError(`A circuit is named as its component is, or ${PLAIN_CIRCUIT}.`);
  const unit = new UnitOfWork(engine);
  const key = keys.circuit(name);
  await unit.load([key, keys.switch(MASTER_COPY)]);
  const write = unit.update(key, (circuit = blankCircuit(name), context) =>
    command.rule({ circuit, master: unit.queueSwitch() }, context),
  );
  return storeAndFlush(unit, write, [], (isStored) =>
    isStored ? done(command.done(unit.queueSwitch().on)) : already(command.unneeded(unit.item(key))),
  );
}
