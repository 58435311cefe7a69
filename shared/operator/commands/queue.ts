import { type RuleContext, save } from '../../core/model/decision.ts';
import type { QueueSwitch } from '../../core/model/items.ts';
import { MASTER_COPY, turnOff, turnOn } from '../../core/retry/queue-switch.ts';
import { keys } from '../../core/table/keys.ts';
import type { Engine } from '../../engine/engine.ts';
import { UnitOfWork } from '../../engine/unit-of-work.ts';
import { storedReason } from '../input.ts';
import { already, because, type CommandResult, done } from './result.ts';
import { checkSwitchUnchanged } from './seen.ts';
import { storeAndFlush } from './store.ts';

/** If a poison message turned the queue off, this replaces it as the reason, so that the queue stays off. */
export async function disableQueue(engine: Engine, by: string, reason = 'Turned off by hand.'): Promise<CommandResult> {
  const command = { by, reason: storedReason(reason) };
  const { application } = engine.ports.settings;
  return changeSwitch(engine, {
    rule: (current, context) =>
      current.on || current.changed?.messageId !== undefined ? turnOff(current, command, context) : undefined,
    done: done(`${application} is off. Sends still succeed, and wait.`),
    unneeded: (current) => already(`${application} was already off${whoChanged(current)}. Your reason was not kept.`),
  });
}

export interface EnableOptions {
  /**
   * The `messageId` of a `Queue Disabled` event, so that a late or repeated event cannot turn on a queue that has since
   * been turned off for another reason.
   */
  readonly ifOffFor?: string | undefined;
  /** `changed.at` from `status`. The command is refused if the queue has been turned off again since. */
  readonly offSince?: number | undefined;
}

export function enableQueue(engine: Engine, by: string, { ifOffFor, offSince }: EnableOptions): Promise<CommandResult> {
  const { application } = engine.ports.settings;
  return changeSwitch(engine, {
    rule(current, context) {
      if (!current.on) checkSwitchUnchanged(current, offSince);
      const isMeant = ifOffFor === undefined || ifOffFor === current.changed?.messageId;
      return !current.on && isMeant ? turnOn(current, by, context) : undefined;
    },
    done: done(`${application} is on. Its mappings take a moment to start.`),
    unneeded: (current) =>
      current.on
        ? already(`${application} was already on${whoChanged(current)}.`)
        : { result: 'not-done', message: `${application} is off for another reason${whoChanged(current)}.` },
  });
}

const whoChanged = ({ on, changed }: QueueSwitch) =>
  changed ? `: ${changed.by} turned it ${on ? 'on' : 'off'}${because(changed.reason)}` : '';

interface SwitchCommand {
  rule(current: QueueSwitch, context: RuleContext): QueueSwitch | undefined;
  readonly done: CommandResult;
  unneeded(current: QueueSwitch): CommandResult;
}

/** Stores the switch. The supervisor then starts or stops the event source mappings. */
async function changeSwitch(engine: Engine, command: SwitchCommand): Promise<CommandResult> {
  const unit = new UnitOfWork(engine);
  const master = keys.switch(MASTER_COPY);
  await unit.load([master]);
  const write = unit.update(master, (_, context) => {
    const changed = command.rule(unit.queueSwitch(), context);
    return changed && save(changed);
  });
  return storeAndFlush(unit, write, [master], (isStored) =>
    isStored ? command.done : command.unneeded(unit.queueSwitch()),
  );
}
