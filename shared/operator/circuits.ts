import { isMessageId } from '../core/message/message.ts';
import { type ItemChanges, type RuleContext, SYSTEM } from '../core/model/decision.ts';
import { InvalidInputError } from '../core/model/errors.ts';
import type { Circuit } from '../core/model/items.ts';
import { trimmed } from '../core/model/reason.ts';
import { blankCircuit, type CircuitState, closeCircuit, openCircuit } from '../core/retry/circuit.ts';
import { PLAIN_CIRCUIT } from '../core/retry/circuit-flags.ts';
import { MASTER_COPY } from '../core/retry/queue-switch.ts';
import { keys } from '../core/table/keys.ts';
import { flush } from '../engine/effects.ts';
import type { Engine } from '../engine/engine.ts';
import { readSwitch } from '../engine/switch.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';
import { afterStoring, already, because, type CommandResult, done, storing } from './result.ts';
import { LISTED_STATUSES } from './rules/statuses.ts';
import { checkCircuitUnchanged } from './seen.ts';
import { walkMessages } from './walk.ts';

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
  const cause = { by, reason: trimmed(reason || 'Opened by hand.', 1000) };
  return giveCommand(engine, name, {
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
  const cause = { by, reason: trimmed(reason || 'Closed by hand.', 1000) };
  return giveCommand(engine, name, {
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

async function giveCommand(engine: Engine, name: string, command: CircuitCommand): Promise<CommandResult> {
  if (!isMessageId(name)) throw new InvalidInputError(`A circuit is named as its component is, or ${PLAIN_CIRCUIT}.`);
  const unit = new UnitOfWork(engine);
  const key = keys.circuit(name);
  await unit.load([key, keys.switch(MASTER_COPY)]);
  const { status } = await storing(
    unit.update(key, (circuit = blankCircuit(name), context) =>
      command.rule({ circuit, master: unit.queueSwitch() }, context),
    ),
  );
  const unneeded = status === 'committed' ? undefined : already(command.unneeded(unit.item(key)));
  const result = await afterStoring(() => flush(unit).then(() => done(command.done(unit.queueSwitch().on))));
  return unneeded ?? result;
}

/**
 * Gives a command, and adds a note if its name may be misspelt. It is not refused, because the table keeps no list of
 * components, and one that has never failed has left no trace.
 */
export async function withNameCheck(
  engine: Engine,
  name: string,
  give: (engine: Engine) => Promise<CommandResult>,
): Promise<CommandResult> {
  const seen = name === PLAIN_CIRCUIT ? [name] : await componentsSeen(engine);
  const { result, message } = await give(engine);
  if (seen.includes(name)) return { result, message };
  const others = seen.length > 0 ? ` Seen: ${seen.join(', ')}.` : '';
  return {
    result,
    message: `${message} No component named ${JSON.stringify(name)} has been seen among the failed or paused messages, so check its spelling.${others}`,
  };
}

const SAMPLE = 1000;

/** The components of the newest listed messages, and those that have paused messages or have failed lately. */
async function componentsSeen(engine: Engine): Promise<string[]> {
  const { ports } = engine;
  const [{ pausedBy = {} }, { circuits = [] }] = await Promise.all([ports.store.counts(), readSwitch(engine)]);
  const unit = new UnitOfWork(engine);
  await unit.load(circuits.map(({ name }) => keys.circuit(name)));
  const hasFailed = (circuit: Circuit | undefined) => circuit?.lastError ?? circuit?.open?.error;
  const failing = circuits.map(({ name }) => name).filter((name) => hasFailed(unit.item(keys.circuit(name))));
  const seen = new Set([...Object.keys(pausedBy), ...failing]);
  let read = 0;
  const statuses = LISTED_STATUSES.filter((status) => status !== 'paused');
  for await (const run of walkMessages(ports, statuses, { newestFirst: true, expected: SAMPLE / 10 })) {
    for (const { summary } of run) if (summary.component) seen.add(summary.component);
    read += run.length;
    if (read >= SAMPLE) break;
  }
  return [...seen].sort();
}
