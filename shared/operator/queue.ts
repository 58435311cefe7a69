import type { RuleContext } from '../core/model/decision.ts';
import { save } from '../core/model/decision.ts';
import type { QueueSwitch } from '../core/model/items.ts';
import { trimmed } from '../core/model/reason.ts';
import { MASTER_COPY, turnOff, turnOn } from '../core/retry/queue-switch.ts';
import { keys } from '../core/table/keys.ts';
import { flush } from '../engine/effects.ts';
import type { Engine } from '../engine/engine.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';
import { checkSwitchUnchanged } from './seen.ts';

/**
 * If a poison message turned the queue off, this replaces it as the reason. Resolves to false when a person had already
 * turned it off.
 */
export function disableQueue(engine: Engine, by: string, reason = 'Turned off by hand.'): Promise<boolean> {
  const command = { by, reason: trimmed(reason, 1000) };
  return changeSwitch(engine, (current, context) =>
    current.on || current.changed?.messageId !== undefined ? turnOff(current, command, context) : undefined,
  );
}

/** Resolves to false when the queue was already on, or is off for another reason than the message named. */
export function enableQueue(engine: Engine, by: string, ifOffFor?: string, offSince?: number): Promise<boolean> {
  return changeSwitch(engine, (current, context) => {
    if (!current.on) checkSwitchUnchanged(current, offSince);
    const isMeant = ifOffFor === undefined || ifOffFor === current.changed?.messageId;
    return !current.on && isMeant ? turnOn(current, by, context) : undefined;
  });
}

/** Stores the switch. The supervisor then starts or stops the event source mappings. */
async function changeSwitch(
  engine: Engine,
  rule: (current: QueueSwitch, context: RuleContext) => QueueSwitch | undefined,
) {
  const unit = new UnitOfWork(engine);
  const master = keys.switch(MASTER_COPY);
  const { status } = await unit.update(master, (_, context) => {
    const changed = rule(unit.queueSwitch(), context);
    return changed && save(changed);
  });
  await flush(unit, [master]);
  return status === 'committed';
}
