import { pMapIterable } from 'p-map';
import { type Attributes, isMessageId } from '../core/message/message.ts';
import { OrderRefusedError } from '../core/model/errors.ts';
import type { DeathKind } from '../core/model/events.ts';
import type { MessageRecord } from '../core/model/items.ts';
import { headline, type Reason } from '../core/model/reason.ts';
import { keys } from '../core/table/keys.ts';
import type { Engine } from '../engine/engine.ts';
import { UnitOfWork } from '../engine/unit-of-work.ts';
import { UnknownMessageError } from './commands.ts';
import { destinationOf } from './messages.ts';
import { checkCount } from './pace.ts';
import type { Draft } from './rules/resend.ts';
import type { SearchOptions } from './search.ts';
import { revisionOf } from './seen.ts';
import { type Picker, pickerFor, type Selection } from './selection.ts';

/** A message as `export` writes it. `send` accepts it unchanged, and ignores the fields that only describe it. */
export interface ExportedMessage extends Draft {
  readonly id: string;
  readonly attributes: Attributes;
  readonly digest: string;
  readonly revision: string;
  readonly status: MessageRecord['status'];
  readonly component: string | undefined;
  readonly sender: string;
  readonly sentAt: number;
  readonly kind: DeathKind | undefined;
  readonly error: Reason | undefined;
}

/** How many messages are read at once. Each payload can be 1 MiB, so this bounds the memory. */
export const READ_AHEAD = 100;

export async function* exportMessages(
  engine: Engine,
  selection: Selection,
  { limit, signal, onSearch }: SearchOptions & { readonly limit?: number | undefined },
): AsyncGenerator<ExportedMessage> {
  checkCount('The limit', limit);
  const picker = pickerFor(engine, selection, { signal, onSearch });
  // An error is returned as a value and thrown when the loop reaches it, so that it is never an unhandled rejection.
  const read = ({ id }: { id: string }) =>
    exported(engine, id, picker.covers).catch((error: unknown) => ({ thrown: error }));
  let count = 0;
  for await (const message of pMapIterable(picker.pick(false, limit), read, { concurrency: READ_AHEAD })) {
    signal?.throwIfAborted();
    if (!message) continue;
    if ('thrown' in message) throw message.thrown;
    yield message;
    if (++count === limit) return;
  }
  signal?.throwIfAborted();
}

async function exported(engine: Engine, id: string, covers: Picker['covers']): Promise<ExportedMessage | undefined> {
  const unit = new UnitOfWork(engine);
  if (isMessageId(id)) await unit.load([keys.message(id)]);
  const message = unit.message(id);
  if (!covers(message)) return undefined;
  if (!message) throw new UnknownMessageError(id);
  if (message.type === 'receipt') {
    throw new OrderRefusedError(`${JSON.stringify(id)} is ${message.status}, and its body is no longer kept.`);
  }
  const payload = await unit.payload(keys.message(id), message.payload);
  if (!payload) return exported(engine, id, covers);
  const { conversation, status, component, origin, deathKind: kind, error } = message;
  const about = { status, component, sender: origin.sender, sentAt: origin.sentAt, kind };
  return {
    id,
    conversation,
    ...payload,
    digest: message.payload.digest,
    revision: revisionOf(message),
    steps: message.steps,
    dueAt: status === 'scheduled' ? message.dueAt : undefined,
    destination: destinationOf(message),
    ...about,
    error: error && headline(error),
  };
}
