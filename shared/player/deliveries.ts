import { chunked } from '../core/model/chunked.ts';
import { SQS } from '../core/model/limits.ts';
import { SECOND } from '../core/model/settings.ts';
import type { Delivery, Ports } from '../ports.ts';
import type { ComeBack } from './progress.ts';

/** A FIFO group is locked while its message is in flight, so it waits no longer than this for the rest of its batch. */
const UNLOCK_MS = 250;

/** How soon a message that waits behind a suspect goes to another player, in case the suspect kills this one. */
const BEHIND_SUSPECT_MS = 5 * SECOND;

/**
 * What becomes of a batch's SQS messages. Lambda deletes the finished ones when the invocation returns, and leaves the
 * others hidden for their visibility timeout. Where either would keep a message waiting, this tells SQS sooner.
 */
export class Deliveries {
  readonly #ports: Ports;
  readonly #all: readonly Delivery[];
  /** Those whose lanes have ended, or that are already on their way to another player. */
  readonly #settled = new Set<Delivery>();
  readonly #returned: Delivery[] = [];
  #toDelete: Delivery[] = [];
  /** By the wait in milliseconds. */
  #toReveal = new Map<number, Delivery[]>();
  #sent: Promise<unknown> = Promise.resolve();
  #cancelTimer: (() => void) | undefined;

  constructor(ports: Ports, all: readonly Delivery[]) {
    this.#ports = ports;
    this.#all = all;
  }

  /** Notes how a lane has ended. */
  settle(done: readonly Delivery[], left: readonly Delivery[], { afterMs }: ComeBack = {}): void {
    for (const delivery of [...done, ...left]) this.#settled.add(delivery);
    this.#toDelete.push(...done);
    this.#returned.push(...left);
    if (afterMs !== undefined) this.#revealLater(left, afterMs);

    const locksGroup = this.#ports.settings.fifo && done[0]?.queue === 'input';
    const isUrgent = (locksGroup || this.#toReveal.size > 0) && this.#settled.size < this.#all.length;
    if (isUrgent) this.#cancelTimer ??= this.#ports.clock.after(UNLOCK_MS, () => void this.#send());
  }

  /** Before a lane runs a suspect alone, sees to it that a crash would delay no other lane's messages. */
  protectAllBut(own: readonly Delivery[]): Promise<unknown> {
    const waiting = this.#all.filter((delivery) => !this.#settled.has(delivery) && !own.includes(delivery));
    for (const delivery of waiting) this.#settled.add(delivery);
    this.#revealLater(waiting, BEHIND_SUSPECT_MS);
    return this.#send();
  }

  /** Resolves to those that must come back. */
  async end(): Promise<Delivery[]> {
    this.#toDelete = [];
    await this.#send();
    return this.#returned;
  }

  #revealLater(deliveries: readonly Delivery[], afterMs: number): void {
    if (deliveries.length === 0) return;
    // SQS counts in whole seconds, so those with the same second can share calls.
    const wholeMs = Math.ceil(afterMs / SECOND) * SECOND;
    if (!this.#toReveal.has(wholeMs)) this.#toReveal.set(wholeMs, []);
    this.#toReveal.get(wholeMs)?.push(...deliveries);
  }

  /** If a call fails, its messages only come back later, or once more. */
  #send(): Promise<unknown> {
    const { queues } = this.#ports;
    const { queue = 'input' } = this.#all[0] ?? {};
    const calls: Promise<unknown>[] = chunked(this.#toDelete, SQS.maxBatch).map((some) => queues.delete(queue, some));
    for (const [afterMs, deliveries] of this.#toReveal) {
      calls.push(...chunked(deliveries, SQS.maxBatch).map((some) => queues.reveal(queue, some, afterMs)));
    }
    this.#cancelTimer?.();
    [this.#toDelete, this.#toReveal, this.#cancelTimer] = [[], new Map(), undefined];
    if (calls.length > 0) this.#sent = Promise.allSettled([this.#sent, ...calls]);
    return this.#sent;
  }
}
