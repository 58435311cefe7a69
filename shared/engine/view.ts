import { changesOf, itemsOf, refersTo } from '../core/changes.ts';
import type { Decision, Moment, Situation, Stowed } from '../core/decision.ts';
import type { ConversationItem, Item, MessageItem, PayloadRef, QueueSwitch, VersionedItem } from '../core/items.ts';
import { addressOf, type Key, keyOf, keys } from '../core/layout.ts';
import { blankConversation } from '../core/line.ts';
import type { Payload } from '../core/message.ts';
import { blankSwitch, MASTER_COPY } from '../core/queue-switch.ts';
import type { CommitOutcome, HandlerRun } from './committer.ts';
import type { Engine } from './engine.ts';
import { InfrastructureError } from './faults.ts';
import { keepingLast } from './remember.ts';
import { reportCommit } from './report.ts';
import { backoff, persist, TRIES } from './time.ts';

/** A message, a conversation, or a message and the conversation that it is thought to be in. */
export interface Subject {
  readonly id?: string | undefined;
  readonly conversation?: string | undefined;
}

export type ChangeOutcome = CommitOutcome | { readonly status: 'unneeded' };

const MAX_CONFLICTS = 25;

/**
 * The items that one line of work has read, kept up to date with its own commits. They may be stale,
 * which is safe: every commit names the versions that it was decided on.
 */
export class View {
  readonly engine: Engine;
  readonly #items = new Map<string, Item | undefined>();
  readonly #unflushed = new Map<string, Key>();
  // Each message is looked up some twenty times, and a new key would have to be hashed anew.
  readonly #messageKey = keepingLast(keys.message);
  readonly #conversationKey = keepingLast(keys.conversation);

  constructor(engine: Engine) {
    this.engine = engine;
  }

  /** Reads those of the keys that have not been read yet. */
  load(wanted: readonly Key[]): Promise<void> {
    return this.reload(this.#unread(wanted));
  }

  async reload(wanted: readonly Key[]): Promise<void> {
    if (wanted.length === 0) return;
    const found = await this.engine.read(wanted);
    for (const key of wanted) this.#keep(key, found.get(addressOf(key)));
  }

  /** Reads a subject's items. A message that has an item belongs to the conversation that the item names. */
  async situationOf(subject: Subject): Promise<Situation> {
    const unread = () => this.#unread(this.keysOf(subject));
    while (unread().length > 0) await this.reload(unread());
    return this.situation(subject);
  }

  keysOf(subject: Subject): Key[] {
    const handle = this.#handleOf(subject);
    const found = subject.id === undefined ? [] : [this.#messageKey(subject.id)];
    if (handle !== undefined) found.push(this.#conversationKey(handle));
    return found;
  }

  situation(subject: Subject): Situation {
    const handle = this.#handleOf(subject);
    return {
      message: this.message(subject.id),
      conversation: handle === undefined ? undefined : this.conversation(handle),
    };
  }

  item(key: Key): VersionedItem | undefined {
    const item = this.#items.get(addressOf(key));
    return item && 'version' in item ? item : undefined;
  }

  message(id: string | undefined): MessageItem | undefined {
    const item = id === undefined ? undefined : this.item(this.#messageKey(id));
    return item?.type === 'record' || item?.type === 'receipt' ? item : undefined;
  }

  conversation(handle: string): ConversationItem {
    const item = this.item(this.#conversationKey(handle));
    return item?.type === 'conversation' ? item : blankConversation(handle);
  }

  queueSwitch(copy = MASTER_COPY): QueueSwitch {
    const item = this.item(keys.switch(copy));
    return item?.type === 'switch' ? item : blankSwitch(copy);
  }

  /** The items that this view has written effects to, and not yet seen cleared. */
  unflushed(): Key[] {
    for (const [address, key] of this.#unflushed) if (!this.item(key)?.outbox.length) this.#unflushed.delete(address);
    return [...this.#unflushed.values()];
  }

  /**
   * Reads a payload that an item refers to. It resolves to nothing when the item has let go of it since it was read,
   * as a message does by committing. The view then has the item as it is now, and the caller starts over.
   */
  async payload(owner: Key, ref: PayloadRef): Promise<Payload | undefined> {
    // The two change in one transaction, but a read that meets it may see either change first.
    for (let tries = 1; tries < TRIES; tries++) {
      const payload = await this.#fetch(ref);
      if (payload) return payload;
      this.forget([keys.payload(ref.key)]);
      await this.reload([owner]);
      if (!refersTo(this.item(owner), ref)) return undefined;
      await backoff(this.engine.ports, tries);
    }
    throw new InfrastructureError(`The payload ${ref.key} has been deleted.`);
  }

  /** Lets go of items, so that a long run of work holds no more than a short one. */
  forget(unwanted: readonly Key[]): void {
    for (const key of unwanted) this.#items.delete(addressOf(key));
  }

  /** Decides and commits. When the table has moved on, it reads again and decides again. */
  async change(
    subject: Subject,
    decide: (situation: Situation, moment: Moment) => Decision | undefined,
    run?: HandlerRun,
  ): Promise<Exclude<ChangeOutcome, { status: 'conflict' }>> {
    for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
      // The first clashes are usually with our own batch, which needs no pause.
      if (conflicts > 3) await backoff(this.engine.ports, 1);
      const outcome = await this.changeOnce(subject, decide, run);
      if (outcome.status !== 'conflict') return outcome;
    }
    throw new InfrastructureError('An item keeps changing between our read and our commit.');
  }

  /** Decides and commits once. After a conflict, the view holds the items as they are now. */
  async changeOnce(
    subject: Subject,
    decide: (situation: Situation, moment: Moment) => Decision | undefined,
    run?: HandlerRun,
  ): Promise<ChangeOutcome> {
    const { ports, committer } = this.engine;
    const moment = this.engine.moment();
    const decision = decide(this.situation(subject), moment);
    if (!decision) return { status: 'unneeded' };

    const changes = changesOf(decision, (key) => this.item(key), moment);
    const blobs = decision.stowed?.filter(({ ref }) => ref.large) ?? [];
    if (blobs.length > 0)
      await Promise.all(blobs.map(({ ref, payload }) => persist(ports, () => ports.blobs.put(ref.key, payload))));
    const outcome = await committer.commit({ changes, run });
    const touched = itemsOf(decision).map(keyOf);

    if (outcome.status === 'committed') {
      for (const item of changes.saved) this.#keep(keyOf(item), item);
    } else if (outcome.status === 'conflict') {
      await this.reload([...touched, ...this.keysOf(subject)]);
      await this.situationOf(subject);
    }
    // A commit whose answer was lost conflicts with itself when it is tried again.
    if (outcome.status !== 'committed' && !touched.some((key) => this.item(key)?.version === moment.token)) {
      await this.#dropUnused(blobs, touched);
      return outcome;
    }
    for (const key of touched) if (this.item(key)?.outbox.length) this.#unflushed.set(addressOf(key), key);
    reportCommit(ports.monitor, changes);
    return { status: 'committed' };
  }

  async #fetch(ref: PayloadRef): Promise<Payload | undefined> {
    const { ports } = this.engine;
    if (ref.large) return persist(ports, () => ports.blobs.get(ref.key));
    const key = keys.payload(ref.key);
    await this.load([key]);
    const item = this.#items.get(addressOf(key));
    return item?.type === 'payload' ? item.payload : undefined;
  }

  async #dropUnused(blobs: readonly Stowed[], owners: readonly Key[]): Promise<void> {
    const unused = blobs.filter(
      ({ ref, reusable }) => !reusable && !owners.some((key) => refersTo(this.item(key), ref)),
    );
    await Promise.allSettled(unused.map(({ ref }) => this.engine.ports.blobs.delete(ref.key)));
  }

  #unread(wanted: readonly Key[]): Key[] {
    return wanted.filter((key) => !this.#items.has(addressOf(key)));
  }

  #keep(key: Key, item: Item | undefined): void {
    this.#items.set(addressOf(key), item);
  }

  #handleOf({ id, conversation }: Subject): string | undefined {
    const message = this.message(id);
    return message ? message.conversation : conversation;
  }
}
