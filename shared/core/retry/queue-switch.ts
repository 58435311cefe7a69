import { announce, type RuleContext } from '../model/decision.ts';
import type { EventFields } from '../model/events.ts';
import { FRESH, type MessageRecord, type QueueSwitch } from '../model/items.ts';

/** The copy of the switch that rules read and change. Only it has an outbox. The same commit updates the others. */
export const MASTER_COPY = 0;

export const blankSwitch = (copy: number): QueueSwitch => ({ type: 'switch', copy, on: true, epoch: 0, ...FRESH });

export function turnOff(master: QueueSwitch, fields: EventFields['Queue Disabled'], context: RuleContext): QueueSwitch {
  const changed = { at: context.now, by: fields.by, reason: fields.reason, messageId: fields.messageId };
  return announce({ ...master, on: false, changed }, 'Queue Disabled', fields, context);
}

export function turnOn(master: QueueSwitch, by: string, context: RuleContext): QueueSwitch {
  const on = { ...master, on: true, epoch: master.epoch + 1, changed: { at: context.now, by } };
  return announce(on, 'Queue Enabled', { by }, context);
}

/** A message's rollbacks since the queue was last turned on. */
export const rollbacksOf = (record: MessageRecord, queueSwitch: QueueSwitch): number =>
  record.epoch !== undefined && record.epoch >= queueSwitch.epoch ? record.attemptsOnRung : 0;
