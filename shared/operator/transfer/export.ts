import { pMapIterable } from 'p-map';
import type { Attributes } from '../../core/message/message.ts';
import { OrderRefusedError } from '../../core/model/errors.ts';
import type { DeathKind } from '../../core/model/events.ts';
import type { MessageRecord } from '../../core/model/items.ts';
import { headline, type Reason } from '../../core/model/reason.ts';
import type { Engine } from '../../engine/engine.ts';
import { type Picked, type Picker, pickerFor, type Selection } from '../bulk/selection.ts';
import { revisionOf } from '../commands/seen.ts';
import { UnknownMessageError } from '../errors.ts';
import { checkCount } from '../input.ts';
import { PAYLOADS_PER_READ, readWithPayload } from '../queries/read.ts';
import type { SearchOptions } from '../queries/search.ts';
import { destinationOf } from '../queries/show.ts';
import type { Draft } from '../rules/resend.ts';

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

export async function* exportMessages(
  engine: Engine,
  selection: Selection,
  { limit, signal, onSearch }: SearchOptions & { readonly limit?: number | undefined },
): AsyncGenerator<ExportedMessage> {
  checkCount('The limit', limit);
  const picker = pickerFor(engine, selection, { signal, onSearch });
  const read = ({ id }: Picked) => exported(engine, id, picker.covers);
  let count = 0;
  for await (const message of pMapIterable(picker.pick(false, limit), read, { concurrency: PAYLOADS_PER_READ })) {
    signal?.throwIfAborted();
    if (!message) continue;
    yield message;
    if (++count === limit) return;
  }
  signal?.throwIfAborted();
}

async function exported(engine: Engine, id: string, covers: Picker['covers']): Promise<ExportedMessage | undefined> {
  const { message, payload } = await readWithPayload(engine, id);
  if (!covers(message)) return undefined;
  if (!message) throw new UnknownMessageError(id);
  if (message.type === 'receipt' || !payload) {
    throw new OrderRefusedError(`${JSON.stringify(id)} is ${message.status}, and its body is no longer kept.`);
  }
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
