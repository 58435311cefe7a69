import type { Moment } from '../core/decision.ts';
import type { QueueSwitch } from '../core/items.ts';
import { keys } from '../core/layout.ts';
import { MASTER_COPY, turnOff, turnOn } from '../core/queue-switch.ts';
import { trimmed } from '../core/reason.ts';
import { flush } from '../engine/effects.ts';
import type { Engine } from '../engine/engine.ts';
import { View } from '../engine/view.ts';
import { checkSwitchUnchanged } from './seen.ts';

/** It takes the place of a poison message as the reason. Resolves to false when somebody had already turned it off. */
export function disableQueue(engine: Engine, by: string, reason = 'Turned off by hand.'): Promise<boolean> {
  const order = { by, reason: trimmed(reason, 1000) };
  return turn(engine, (current, moment) =>
    current.on || current.changed?.messageId !== undefined ? turnOff(current, order, moment) : undefined,
  );
}

/** Resolves to false when the queue was already on, or is off for another reason than the message named. */
export function enableQueue(engine: Engine, by: string, ifOffFor?: string, offSince?: number): Promise<boolean> {
  return turn(engine, (current, moment) => {
    if (!current.on) checkSwitchUnchanged(current, offSince);
    const isMeant = ifOffFor === undefined || ifOffFor === current.changed?.messageId;
    return !current.on && isMeant ? turnOn(current, by, moment) : undefined;
  });
}

/** The supervisor then sees to the mappings. */
async function turn(engine: Engine, rule: (current: QueueSwitch, moment: Moment) => QueueSwitch | undefined) {
  const view = new View(engine);
  const master = [keys.switch(MASTER_COPY)];
  await view.load(master);
  const { status } = await view.change({}, (_, moment) => {
    const queueSwitch = rule(view.queueSwitch(), moment);
    return queueSwitch && { queueSwitch };
  });
  await flush(view, master);
  return status === 'committed';
}
