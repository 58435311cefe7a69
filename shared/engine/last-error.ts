import type { MessageRecord } from '../core/model/items.ts';
import type { Reason } from '../core/model/reason.ts';
import { keys } from '../core/table/keys.ts';
import type { UnitOfWork } from './unit-of-work.ts';

/** A record's last error, with its stack. If the record has moved on since it was read, the stack is left out. */
export async function loadError(unit: UnitOfWork, { id, error, stack }: MessageRecord): Promise<Reason | undefined> {
  const stored = error && stack && (await unit.payload(keys.message(id), stack));
  return stored ? { ...error, stack: stored.body } : error;
}
