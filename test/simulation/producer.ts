import { attributesFrom } from '../../shared/core/message/message.ts';
import { withHeader } from '../../shared/core/message/wire.ts';
import { timerBody } from './application.ts';
import { PADDING } from './destinations.ts';

/** Sends one of a schedule's messages to the input queue, and later a second copy if the schedule has one. */
export function produceMessage({ ports, schedule, oracle }, name, spec) {
  const { clock, queues, chance } = ports;
  const group = schedule.fifo ? spec.group : undefined;
  const bare = {
    body: `${name} ${spec.large ? PADDING : ''}`,
    attributes: attributesFrom({ n: 7, b: new Uint8Array([0, 255]) }),
  };
  const payload = spec.id === 'header' ? withHeader(bare, { id: name }) : bare;
  const send = () =>
    void queues.send('input', [{ payload, fifo: group && { group, deduplicationId: chance.token() } }]);

  send();
  const { sqsMessageId, sender } = queues.lastSent('input');
  const hasOwnId = schedule.idempotencyKey || spec.id === 'header';
  oracle.sawProduced({ name, id: hasOwnId ? name : sqsMessageId, payload, sender, group });
  if (hasOwnId && spec.sentAgainAfter !== undefined) clock.after(spec.sentAgainAfter, send);
}

/** Sends what the client's `send` does with a `delay`. */
export function produceTimer({ ports, schedule, oracle }, timer) {
  const id = 'client-timer';
  const group = schedule.fifo ? timer.group : undefined;
  const dueAt = ports.clock.now() + timer.delay * 1000;
  const payload = withHeader({ body: timerBody(id, timer), attributes: {} }, { id, notBefore: Math.ceil(dueAt) });
  void ports.queues.send('input', [{ payload, fifo: group && { group, deduplicationId: id } }]);
  oracle.timers.sawSet({ id, name: id, dueAt, group });
}
