import { isEnded } from '../core/conversation/backlog.ts';
import { trackTimer } from '../core/lifecycle/timers.ts';
import { discardAsEnded } from '../core/retry/endings.ts';
import type { Key } from '../core/table/keys.ts';
import { keys } from '../core/table/keys.ts';
import type { UnitOfWork } from './unit-of-work.ts';

/** Notes a new timer on its conversation, or cancels it if that has ended meanwhile. */
export async function trackTimerOn(unit: UnitOfWork, key: Key, handle: string): Promise<void> {
  const timer = unit.item(key);
  if (timer?.type !== 'record' || timer.status !== 'scheduled') return;
  const conversation = () => unit.conversation(handle);
  await unit.update(keys.conversation(handle), (_, { now }) =>
    isEnded(conversation(), now) ? undefined : trackTimer(conversation(), timer, now),
  );
  if (isEnded(conversation(), unit.engine.ports.clock.now())) await cancelAsEnded(unit, timer.id);
}

export async function cancelAsEnded(unit: UnitOfWork, id: string): Promise<void> {
  await unit.reload([keys.message(id)]);
  await unit.update(keys.message(id), (message, context) =>
    message?.type === 'record' && message.status === 'scheduled' ? discardAsEnded({ message }, context) : undefined,
  );
}
