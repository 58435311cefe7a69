import { skipGap } from '../core/conversation/gaps.ts';
import type { Key } from '../core/table/keys.ts';
import { keys } from '../core/table/keys.ts';
import { withRetries } from './retries.ts';
import type { UnitOfWork } from './unit-of-work.ts';

/** With one write each, so many released messages fit in one transaction. */
const PAGE = 24;

/**
 * Yields the id at the head of a conversation's backlog, and the next one whenever the head has moved on. A gap can be
 * long, so it yields `undefined` after each skip over one, to let the caller stop there. It reads a page ahead, so a
 * backlog costs one commit for each message and three reads for each page.
 */
export async function* heads(
  unit: UnitOfWork,
  handle: string,
  onPage?: () => Promise<void>,
): AsyncGenerator<string | undefined> {
  const subject = { conversation: handle };
  const backlog = () => unit.conversation(handle).backlog;

  for (let limit = PAGE; backlog().length > 0;) {
    const from = backlog().head;
    const entries = await readPage(unit, handle, limit, onPage);
    // With no entry left, the rest of the backlog is one gap.
    const positions = entries.length > 0 ? entries : [{ id: undefined, position: backlog().tail }];

    let taken = 0;
    page: for (const { id, position } of positions) {
      while (backlog().head < position) {
        const { status } = await unit.changeOnce(subject, () => skipGap(unit.conversation(handle), position));
        yield undefined;
        if (status !== 'committed') break page;
      }
      if (id === undefined || backlog().head > position) continue;
      if (taken > 0 && !unit.isFresh({ id })) break;
      const done = [keys.message(id), ...inlinePayloadOf(unit, id)];
      yield id;
      if (backlog().head === position) return;
      unit.forget(done);
      taken++;
    }
    // Behind slow handlers, most of a full page would be out of date before its turn.
    if (backlog().head > from) limit = Math.min(2 * taken + 1, PAGE);
  }
}

async function readPage(unit: UnitOfWork, handle: string, limit: number, onPage?: () => Promise<void>) {
  const { ports } = unit.engine;
  const { head } = unit.conversation(handle).backlog;
  const [entries] = await Promise.all([
    withRetries(ports, () => ports.store.backlog(handle, head, limit)),
    onPage?.(),
    unit.pending.store(),
  ]);
  await unit.reload([keys.conversation(handle), ...entries.map(({ id }) => keys.message(id))]);
  await unit.load(entries.flatMap(({ id }) => inlinePayloadOf(unit, id)));
  return entries;
}

function inlinePayloadOf(unit: UnitOfWork, id: string): Key[] {
  const record = unit.message(id);
  return record?.type === 'record' && !record.payload.large ? [keys.payload(record.payload.key)] : [];
}
