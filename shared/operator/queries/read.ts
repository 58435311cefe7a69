import { isMessageId, type Payload } from '../../core/message/message.ts';
import type { MessageItem } from '../../core/model/items.ts';
import { keys } from '../../core/table/keys.ts';
import type { Engine } from '../../engine/engine.ts';
import { UnitOfWork } from '../../engine/unit-of-work.ts';

/** How many messages are read at once with their payloads. Each can be 1 MiB, so this bounds the memory. */
export const PAYLOADS_PER_READ = 100;

/** How many are read at once without their payloads. */
export const IDS_PER_READ = 1000;

/** Reads a message as it is now. Only a record has a payload. */
export async function readWithPayload(
  engine: Engine,
  id: string,
): Promise<{ message: MessageItem | undefined; payload?: Payload }> {
  const unit = new UnitOfWork(engine);
  if (isMessageId(id)) await unit.load([keys.message(id)]);
  const message = unit.message(id);
  if (message?.type !== 'record') return { message };
  const payload = await unit.payload(keys.message(id), message.payload);
  // The payload is gone if the message has been edited or has finished since the read above.
  return payload ? { message, payload } : readWithPayload(engine, id);
}
