import pMap from 'p-map';
import { headerOf } from '../core/message/wire.ts';
import { chunked } from '../core/model/chunked.ts';
import { FRESH, NO_COUNTS, type SweepLease, UNSAVED } from '../core/model/items.ts';
import { LIMITS, SQS } from '../core/model/limits.ts';
import { HOUR, MINUTE, SECOND } from '../core/model/settings.ts';
import { keys } from '../core/table/keys.ts';
import { rowOf } from '../core/table/rows.ts';
import type { Delivery } from '../ports.ts';
import { allFinished } from './all-finished.ts';
import { readCounts } from './counts.ts';
import type { Engine } from './engine.ts';
import { UnitOfWork } from './unit-of-work.ts';

/** A sweep that is killed leaves copies hidden, and keeps others from sweeping, for about this long at most. */
const LONGEST_MS = 2 * MINUTE;
const WIND_DOWN_MS = 15 * SECOND;
const RECEIVERS = 32;
/** At about 120,000 in flight, SQS answers as if the queue were empty. */
const MAX_HIDDEN = 100_000;

/** Longer than any invocation, and so than a copy can be on its way. */
const RECHECK_AFTER_MS = 15 * MINUTE;

/**
 * Deletes the dead queue's copies of messages that are no longer dead. SQS cannot delete by id, so it reads the whole
 * queue, which it also trims to its limit. A running total says when there is anything to delete. That is lowered last,
 * so a sweep that is killed leaves it too high, and the next one puts it right.
 */
export async function sweepDeadQueue(
  engine: Engine,
  deadline = Number.POSITIVE_INFINITY,
  signal?: AbortSignal,
): Promise<{ deleted: number; busy: boolean }> {
  const { ports } = engine;
  const { queues, clock } = ports;
  const unit = new UnitOfWork(engine);
  // The lease is read first. If it can then be taken, no other sweep has lowered the total in between.
  await unit.load([keys.sweep()]);
  const last = unit.item(keys.sweep());
  if (last && clock.now() < last.until) return { deleted: 0, busy: true };
  const [{ staleCopies, dead }, { visible, inFlight }] = await Promise.all([readCounts(ports), queues.depth('dead')]);

  // The total misses a copy that was sent late. A surplus in the queue may also be messages that others put there,
  // which are never deleted, so it is checked only hourly while any are dead.
  const sinceLastMs = clock.now() - (last?.updatedAt ?? 0);
  const hasSurplus = visible > Math.min(dead, LIMITS.deadQueueCopies) && (dead === 0 || sinceLastMs >= HOUR);
  const isRecheckDue = last?.recheck && sinceLastMs >= RECHECK_AFTER_MS;
  if (staleCopies <= 0 && !hasSurplus && !isRecheckDue) return { deleted: 0, busy: false };

  const stopAt = Math.min(deadline, clock.now() + LONGEST_MS);
  const until = stopAt + WIND_DOWN_MS;
  const lease = await setLease(engine, last?.version ?? UNSAVED, { until, recheck: true }, 0);
  if (lease === undefined) return { deleted: 0, busy: true };

  const pass = new Pass(engine, () => clock.now() < stopAt && !signal?.aborted, until);
  try {
    await pass.run(Math.min(Math.ceil((visible + 1) / 100), RECEIVERS));
  } finally {
    // Copies that were not found have expired or were taken by hand, unless somebody else was holding them.
    const sawAll = pass.reachedEnd && inFlight === 0 && pass.seen >= visible;
    const found = Math.min(pass.deleted, (await readCounts(ports)).staleCopies);
    await setLease(
      engine,
      lease,
      { until: 0, recheck: staleCopies > 0 || !pass.reachedEnd },
      Math.max(found, sawAll ? staleCopies : 0),
    );
  }
  return { deleted: pass.deleted, busy: false };
}

/** Changes the lease and the total together, so at most once. Resolves to the new version, unless it came too late. */
async function setLease(
  engine: Engine,
  expect: string,
  fields: Pick<SweepLease, 'until' | 'recheck'>,
  settled: number,
): Promise<string | undefined> {
  const { token, now, settings } = engine.ruleContext();
  const lease: SweepLease = { ...FRESH, type: 'sweep', version: token, updatedAt: now, ...fields };
  const counts = { ...NO_COUNTS, staleCopies: -settled };
  const changes = { saved: [lease], actions: [{ type: 'put', row: rowOf(lease, settings), expect }] } as const;
  const { status } = await engine.committer.commit({
    changes: { ...changes, counts, writes: [] },
  });
  return status === 'committed' ? token : undefined;
}

/** One reading of the dead queue. Copies that stay are hidden until it ends, so that it meets each one once. */
class Pass {
  deleted = 0;
  /** Whether it read all that the queue would give, and deleted every stale copy in that. */
  reachedEnd = true;
  /** Copies of dead messages that were deleted, being doubled or past the limit. */
  #trimmed = 0;
  readonly #engine: Engine;
  readonly #hasTime: () => boolean;
  readonly #hideUntil: number;
  /** By message id, without their bodies. */
  readonly #kept = new Map<string, Delivery>();

  constructor(engine: Engine, hasTime: () => boolean, hideUntil: number) {
    this.#engine = engine;
    this.#hasTime = hasTime;
    this.#hideUntil = hideUntil;
  }

  get seen(): number {
    return this.deleted + this.#trimmed + this.#kept.size;
  }

  async run(receivers: number): Promise<void> {
    const { queues } = this.#engine.ports;
    try {
      await allFinished(Array.from({ length: receivers }, () => this.#receiveAndDelete()));
    } catch (error) {
      this.reachedEnd = false;
      throw error;
    } finally {
      const batches = chunked([...this.#kept.values()], SQS.maxBatch);
      await pMap(batches, (batch) => queues.reveal('dead', batch), { concurrency: RECEIVERS });
    }
  }

  async #receiveAndDelete(): Promise<void> {
    const { queues, clock } = this.#engine.ports;
    while (this.#hasTime() && this.#kept.size < MAX_HIDDEN) {
      const copies = await queues.receive('dead', this.#hideUntil - clock.now());
      if (copies.length === 0) return;
      const unit = new UnitOfWork(this.#engine);
      await unit.load(copies.map((copy) => keys.message(idOf(copy))));
      const unwanted = copies.flatMap((copy) => this.#unwantedBeside(copy, unit) ?? []);
      const failed = await queues.delete('dead', unwanted);
      const stale = unwanted.filter((copy) => !failed.includes(copy) && unit.message(idOf(copy))?.status !== 'dead');
      this.deleted += stale.length;
      this.#trimmed += unwanted.length - failed.length - stale.length;
      if (failed.length > 0) this.reachedEnd = false;
    }
    this.reachedEnd = false;
  }

  /** The copy to delete now that this one has been seen: itself, an older one of the same message, or none. */
  #unwantedBeside(copy: Delivery, unit: UnitOfWork): Delivery | undefined {
    const id = idOf(copy);
    const isOurs = id !== copy.origin.sqsMessageId || unit.message(id) !== undefined;
    if (isOurs && unit.message(id)?.status !== 'dead') return copy;
    const twin = this.#kept.get(id);
    if (twin && twin.origin.sentAt > copy.origin.sentAt) return copy;
    if (isOurs && !twin && this.#kept.size >= LIMITS.deadQueueCopies) return copy;
    this.#kept.set(id, { ...copy, payload: { body: '', attributes: {} } });
    return twin?.origin.sqsMessageId === copy.origin.sqsMessageId ? undefined : twin;
  }
}

const idOf = (copy: Delivery) => headerOf(copy.payload).copyOf ?? copy.origin.sqsMessageId;
