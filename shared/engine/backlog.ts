import { skipGap } from '../core/conversation/gaps.ts';
import { keys } from '../core/table/keys.ts';
import { withRetries } from './retries.ts';
import type { UnitOfWork } from './unit-of-work.ts';

const PAGE = 25;

/**
 * Yields the id at the head of a conversation's backlog, and the next one whenever the head has moved on. A gap can be
 * long, so it yields `undefined` after each step over one, to let the caller stop there. It reads a page ahead, so a
 * backlog costs one commit for each message and three reads for each page.
 */
export async function* heads(
  unit: UnitOfWork,
  handle: string,
  onPage?: () => Promise<void>,
): AsyncGenerator<string | undefined> {
  const { ports } = unit.engine;
  const subject = { conversation: handle };
  const backlog = () => unit.conversation(handle).backlog;

  pages: while (backlog().length > 0) {
    const from = backlog().head;
    const [entries] = await Promise.all([
      withRetries(ports, () => ports.store.backlog(handle, from, PAGE)),
      onPage?.(),
    ]);
    const records = entries.map(({ id }) => keys.message(id));
    await unit.reload([keys.conversation(handle), ...records]);
    const payloads = entries.flatMap(({ id }) => {
      const record = unit.message(id);
      return record?.type === 'record' && !record.payload.large ? [keys.payload(record.payload.key)] : [];
    });
    await unit.load(payloads);

    for (const { id, position } of entries) {
      while (backlog().head < position) {
        const { status } = await unit.changeOnce(subject, () => skipGap(unit.conversation(handle), position));
        if (status !== 'committed') continue pages;
        yield undefined;
      }
      if (backlog().head > position) continue;
      yield id;
      if (backlog().head === position) return;
    }
    if (backlog().head === from) return;
    unit.forget([...records, ...payloads]);
  }
}
