import { announce, type RuleContext } from '../model/decision.ts';
import type { EventFields } from '../model/events.ts';
import { FRESH, type MessageRecord, type QueueSwitch } from '../model/items.ts';

/** The copy that changes are decided on. It alone has an outbox, and the others follow it in the same commit. */
export const MASTER_COPY = 0;

export const blankSwitch = (copy: number): QueueSwitch => ({ type: 'switch', copy, on: true, epoch: 0, ...FRESH });

export function turnOff(
  master: QueueSwitch,
  command: EventFields['Queue Disabled'],
  context: RuleContext,
): QueueSwitch {
  const changed = { at: context.now, by: command.by, reason: command.reason, messageId: command.messageId };
  return announce({ ...master, on: false, changed }, 'Queue Disabled', command, context);
}

export function turnOn(master: QueueSwitch, by: string, context: RuleContext): QueueSwitch {
  const on = { ...master, on: true, epoch: master.epoch + 1, changed: { at: context.now, by } };
  return announce(on, 'Queue Enabled', { by }, context);
}

/** A message's rollbacks since the queue was last turned on. */
export const rollbacksOf = (record: MessageRecord, queueSwitch: QueueSwitch): number =>
  record.epoch !== undefined && record.epoch >= queueSwitch.epoch ? record.attemptsOnRung : 0;
