import { blockedSendsHandleOf, blockSend, unblock } from '../core/conversation/blocked-sends.ts';
import { clear, doneBefore, isClearedByTicket, isStaleTicket } from '../core/lifecycle/outbox.ts';
import type { Trigger } from '../core/lifecycle/triage.ts';
import type { Outgoing } from '../core/lifecycle/work.ts';
import { digestOf } from '../core/message/message.ts';
import { deadCopy, ticketPayload } from '../core/message/wire.ts';
import type { Effect, Ticket, VersionedItem } from '../core/model/items.ts';
import { SQS } from '../core/model/limits.ts';
import type { Reason } from '../core/model/reason.ts';
import { timerQueue } from '../core/retry/ladder.ts';
import { type Key, keys } from '../core/table/keys.ts';
import type { SendResult } from '../ports.ts';
import { allFinished } from './all-finished.ts';
import type { Engine } from './engine.ts';
import { InfrastructureError } from './faults.ts';
import { withRetries } from './retries.ts';
import { cancelAsEnded, trackTimerOn } from './timers.ts';
import type { UnitOfWork } from './unit-of-work.ts';

type FlushTrigger = Pick<Trigger, 'ticket' | 'redelivered'>;

type EffectOf<Type extends Effect['type']> = Extract<Effect, { type: Type }>;

/**
 * Performs the effects in these items' outboxes, and in those that the unit of work has written to. It throws unless
 * all are done at the end. `trigger` is the SQS message that led here, which may show that some are done already.
 */
export async function flush(unit: UnitOfWork, wanted: readonly Key[] = [], trigger?: FlushTrigger): Promise<void> {
  // Nothing may be sent for a commit that is not stored yet. Whoever stores it flushes afterwards.
  while (unit.pending.isEmpty) {
    // Clearing an outbox can add effects, such as deleting a blob or announcing an undeliverable message, so loop.
    const key = unit.unflushed()[0] ?? wanted.find((key) => needsFlush(unit.item(key), trigger));
    const item = key && unit.item(key);
    if (!key || !item) return;

    const done = [...doneBefore(item, trigger?.ticket?.ticketId)];
    try {
      await performAll(unit, key, item, done);
    } finally {
      if (unit.item(key) === item && isClearedByTicket(item) && done.length === item.outbox.length)
        unit.clearLater(item);
      else await unit.update(key, (current) => current && clear(current, done));
    }
  }
}

function needsFlush(item: VersionedItem | undefined, trigger: FlushTrigger | undefined): boolean {
  if (!item?.outbox.length) return false;
  // If such an outbox was not sent, the SQS message whose player stored it comes back. No first delivery answers for it.
  const isLeftAlone = trigger && !trigger.redelivered && isClearedByTicket(item);
  return !isLeftAlone || doneBefore(item, trigger.ticket?.ticketId).length > 0;
}

/** Adds each effect to `done` as it succeeds, so that a later failure does not repeat it. */
async function performAll(unit: UnitOfWork, key: Key, item: VersionedItem, done: Effect[]): Promise<void> {
  const pending = item.outbox.slice(done.length);
  const inSequence = async (effects: readonly Effect[]) => {
    for (const effect of effects) {
      if (!isStaleTicket(effect, item)) await perform(unit, key, effect);
      done.push(effect);
    }
  };
  // A batch call can fail one entry and accept the next, so the messages of one group go one at a time.
  const sequences = Map.groupBy(
    pending.filter(({ type }) => type !== 'ticket'),
    (effect) =>
      effect.type === 'send' && effect.to.conversation !== undefined
        ? `${effect.to.queueUrl} ${effect.to.conversation}`
        : effect,
  );
  await allFinished(Array.from(sequences.values(), inSequence));
  await inSequence(pending.filter(({ type }) => type === 'ticket'));
}

async function perform(unit: UnitOfWork, key: Key, effect: Effect): Promise<void> {
  const { engine } = unit;
  switch (effect.type) {
    case 'event':
      return expectSent('An event was not published', await engine.publish(effect.event));
    case 'ticket':
      return sendTicket(engine, effect);
    case 'send':
      return sendOutgoing(unit, key, effect);
    case 'erase':
      return withRetries(engine.ports, () => engine.ports.blobs.delete(effect.key));
    case 'dead-copy':
      return (await engine.deadQueueRoom()).copies-- > 0 ? sendDeadCopy(unit, key) : undefined;
    case 'track-timer':
      return trackTimerOn(unit, key, effect.id);
    case 'cancel-timer':
      return cancelAsEnded(unit, effect.id);
    case 'unblock':
      return unblockSender(unit, key, effect.id);
  }
}

async function unblockSender(unit: UnitOfWork, key: Key, handle: string): Promise<void> {
  await unit.reload([keys.conversation(handle)]);
  await unit.update(keys.conversation(handle), (sender) => {
    const blockedSends = unit.item(key);
    return sender && blockedSends?.type === 'conversation' ? unblock(sender, blockedSends) : undefined;
  });
}

async function sendDeadCopy(unit: UnitOfWork, key: Key): Promise<void> {
  const record = unit.item(key);
  if (record?.type !== 'record' || record.status !== 'dead') return;
  const payload = await unit.payload(key, record.payload);
  if (!payload) return sendDeadCopy(unit, key);
  unit.forget([keys.payload(record.payload.key)]);
  expectSent('A dead-queue copy was not sent', await unit.engine.send('dead', { payload: deadCopy(record, payload) }));
}

export async function sendTicket(engine: Engine, { ticket, rung, dueAt }: EffectOf<'ticket'>): Promise<void> {
  const { settings, clock, chance } = engine.ports;
  const waitMs = Math.max(dueAt - clock.now(), 0);
  const queue = timerQueue(settings.ladder, settings.fifo, rung, waitMs);
  if (queue === undefined) return;

  const payload = ticketPayload(ticket);
  // On a FIFO queue each ticket is a group of its own, so that it waits behind nothing. The table keeps the order.
  const group = `ticket-${chance.token()}`;
  const entry =
    queue === 'input' && settings.fifo
      ? { payload, fifo: { group, deduplicationId: group } }
      : { payload, delayMs: Math.min(waitMs, SQS.maxDelayMs) };
  expectSent('A ticket was not sent', await engine.send(queue, entry));
}

/** Sends a ticket in its conversation's own message group, where it takes its turn with the messages. */
export async function sendTicketToGroup(engine: Engine, ticket: Ticket): Promise<void> {
  const fifo = { group: ticket.conversation ?? '', deduplicationId: engine.ports.chance.token() };
  expectSent('A ticket was not sent', await engine.send('input', { payload: ticketPayload(ticket), fifo }));
}

export function deliver(engine: Engine, { id, to, payload }: Outgoing): Promise<SendResult> {
  if (to.service) return engine.publishFor(to.service, to.queueUrl ?? '', payload.body);
  const { queueUrl, conversation, group, traceHeader } = to;
  const fifo = conversation === undefined ? undefined : { group: conversation, deduplicationId: digestOf(id) };
  return engine.send(queueUrl === undefined ? 'input' : { url: queueUrl }, { payload, fifo, group, traceHeader });
}

async function sendOutgoing(unit: UnitOfWork, key: Key, { id, to, payload: stored }: EffectOf<'send'>): Promise<void> {
  const payload = 'key' in stored ? await unit.payload(key, stored) : stored;
  const sender = unit.item(key);
  // If the payload or the sender is gone, another process has already sent the message.
  if (!payload || !sender) return;
  const send = { id, to, payload };
  const blockedSends = { conversation: blockedSendsHandleOf(sender, to) };

  /** Resolves to whether the message has left the outbox. */
  async function tryBlocking(refusal?: Reason): Promise<boolean> {
    await unit.reload(unit.keysOf(blockedSends));
    await unit.change(blockedSends, ({ conversation }, context) => {
      const current = unit.item(key);
      return current && blockSend(current, send, { blockedSends: conversation, refusal }, context);
    });
    return !unit.item(key)?.outbox.some((effect) => effect.type === 'send' && effect.id === id);
  }

  if (sender.type === 'conversation' && sender.hasBlockedSends && (await tryBlocking())) return;
  const result = await deliver(unit.engine, send);
  if (result.status === 'refused') await tryBlocking(result.reason);
  else expectSent('A message was not sent', result);
}

export function expectSent(what: string, result: SendResult): void {
  if (result.status !== 'sent') throw new InfrastructureError(what, result.reason);
}
