import { discardByCommand, editByCommand, move } from '../../shared/core/lifecycle/commands.ts';
import { Engine } from '../../shared/engine/engine.ts';
import { closeByCommand, openByCommand } from '../../shared/operator/circuits/commands.ts';
import { applyCommand } from '../../shared/operator/commands/apply.ts';
import { disableQueue, enableQueue } from '../../shared/operator/commands/queue.ts';
import { endByCommand } from '../../shared/operator/conversations/end.ts';
import { reopenByCommand } from '../../shared/operator/conversations/reopen.ts';
import { showMessage } from '../../shared/operator/queries/show.ts';
import { SimulatedProcess } from './process.ts';

const by = 'operator';
const TIMEOUT_MS = 60_000;

const onRecord = (engine, { id }, rule) => applyCommand(engine, id, rule);

/** Each takes an engine, and a message or refused send as the oracle knows it. */
export const VERBS = {
  show: showRepeatedly,
  replay: (engine, message) => onRecord(engine, message, (current, context) => move(current, 'input', by, context)),
  move: (engine, message) => onRecord(engine, message, (current, context) => move(current, 0, by, context)),
  discard: (engine, message, { erase }) =>
    onRecord(engine, message, (current, context) => discardByCommand(current, { by, reason: 'test', erase }, context)),
  edit: (engine, message, { oracle }) =>
    onRecord(engine, message, (current, context) =>
      editByCommand(current, { ...message.payload, body: oracle.allowEdit(message.payload.body) }, by, context),
    ),
  end: (engine, { group }) => endByCommand(engine, group, {}, by),
  reopen: (engine, { group }) => reopenByCommand(engine, group, {}),
  disable: (engine) => disableQueue(engine, by),
  enable: (engine) => enableQueue(engine, by, {}),
  open: (engine) => openByCommand(engine, 'onMessage', by),
  close: (engine) => closeByCommand(engine, 'onMessage', by),
};

/** Starts one of a schedule's commands. `target` picks among the messages, or the refused sends, that exist by now. */
export function giveCommand(sim, { verb, target, onRefusedSend }) {
  const { messages, sends } = sim.oracle;
  const candidates = onRefusedSend ? sends.stored : messages;
  const message = candidates[target % candidates.length];
  if (!message || (!message.group && (verb === 'end' || verb === 'reopen'))) return;
  if (verb === 'discard') message.mayBeDiscarded = true;
  runVerb(sim, verb, message, { oracle: sim.oracle, erase: target % 8 > 5 });
}

/** Runs a verb in a process of its own, which meets the same faults as any other. */
export function runVerb(sim, verb, ...args) {
  const process = new SimulatedProcess(sim);
  sim.watch(process.run(TIMEOUT_MS, () => VERBS[verb](new Engine(process.ports), ...args)));
}

/** Ten times, so that some query meets a change half way. */
async function showRepeatedly(engine, { id }) {
  for (let times = 0; times < 10; times++) {
    await showMessage(engine, id).catch((error) => {
      if (error.name !== 'UnknownMessageError') throw error;
    });
  }
}
