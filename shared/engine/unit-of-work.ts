import { blankConversation } from '../core/conversation/backlog.ts';
import type { Payload } from '../core/message/message.ts';
import type { Decision, MessageState, NewPayload, RuleContext } from '../core/model/decision.ts';
import type {
  ConversationItem,
  Item,
  MessageItem,
  PayloadRef,
  QueueSwitch,
  VersionedItem,
} from '../core/model/items.ts';
import { LIMITS } from '../core/model/limits.ts';
import { blankSwitch, MASTER_COPY } from '../core/retry/queue-switch.ts';
import type { Changes } from '../core/table/changes.ts';
import { changesOf, itemsOf, payloadsOf, refersTo } from '../core/table/changes.ts';
import { addressOf, type Key, keyOf, keys } from '../core/table/keys.ts';
import { weightOf } from '../core/table/values.ts';
import type { CommitOutcome, HandlerRun } from './committer.ts';
import type { Engine } from './engine.ts';
import { InfrastructureError } from './faults.ts';
import { memoizeLast } from './memoize.ts';
import { PendingCommits } from './pending-commits.ts';
import { reportCommit } from './report.ts';
import { backoff, TRIES, withRetries } from './retries.ts';

/** A message, a conversation, or a message and the conversation that it is thought to be in. */
export interface Subject {
  readonly id?: string | undefined;
  readonly conversation?: string | undefined;
}

export type ChangeOutcome = CommitOutcome | { readonly status: 'unneeded' };

type SettledOutcome = Exclude<ChangeOutcome, { status: 'conflict' }>;

export type StateRule = (state: MessageState, context: RuleContext) => Decision | undefined;

const MAX_CONFLICTS = 25;

/** No handler may start more than a second after its message was discarded or edited. */
const FRESH_MS = 750;

/**
 * A cache of the items that one lane or command has read, kept up to date with its own commits. They may be stale,
 * which is safe because every commit is conditional on the versions that were read.
 */
export class UnitOfWork {
  readonly engine: Engine;
  readonly pending: PendingCommits;
  readonly #items = new Map<string, Item | undefined>();
  /** By address, when an item that exists was last known to be as it is here. */
  readonly #seenAt = new Map<string, number>();
  readonly #unflushed = new Map<string, Key>();
  // A message's key is needed some twenty times, and reusing it saves hashing a new string each time.
  readonly #messageKey = memoizeLast(keys.message);
  readonly #conversationKey = memoizeLast(keys.conversation);
  readonly #mayMerge: boolean;

  constructor(engine: Engine, { groupCommit = false } = {}) {
    this.engine = engine;
    this.pending = new PendingCommits(engine);
    this.#mayMerge = groupCommit;
  }

  /** Reads those of the keys that have not been read yet. */
  load(wanted: readonly Key[]): Promise<void> {
    return this.reload(this.#unread(wanted));
  }

  async reload(wanted: readonly Key[]): Promise<void> {
    if (wanted.length === 0) return;
    if (this.pending.group?.changesAny(wanted)) await this.pending.store();
    const now = this.engine.ports.clock.now();
    const found = await this.engine.read(wanted);
    for (const key of wanted) this.#keep(key, found.get(addressOf(key)), now);
  }

  /** Reads a subject's items. A message that has an item belongs to the conversation that the item names. */
  async loadState(subject: Subject): Promise<MessageState> {
    const unread = () => this.#unread(this.keysOf(subject));
    while (unread().length > 0) await this.reload(unread());
    return this.state(subject);
  }

  keysOf(subject: Subject): Key[] {
    const handle = this.#handleOf(subject);
    const found: Key[] = subject.id === undefined ? [] : [this.#messageKey(subject.id)];
    if (handle !== undefined) found.push(this.#conversationKey(handle));
    return found;
  }

  state(subject: Subject): MessageState {
    const handle = this.#handleOf(subject);
    return {
      message: this.message(subject.id),
      conversation: handle === undefined ? undefined : this.conversation(handle),
    };
  }

  /** Whether a subject's stored items were read or written so recently that a handler may start on them. */
  isFresh(subject: Subject): boolean {
    if (this.#seenAt.size === 0) return true;
    const oldest = this.engine.ports.clock.now() - FRESH_MS;
    if ((this.pending.group?.startedAt ?? oldest) < oldest) return false;
    return this.keysOf(subject).every((key) => (this.#seenAt.get(addressOf(key)) ?? oldest) >= oldest);
  }

  item<T extends Item>(key: Key<T>): Extract<T, VersionedItem> | undefined {
    const item = this.#items.get(addressOf(key));
    return item && 'version' in item ? (item as Extract<T, VersionedItem>) : undefined;
  }

  message(id: string | undefined): MessageItem | undefined {
    return id === undefined ? undefined : this.item(this.#messageKey(id));
  }

  conversation(handle: string): ConversationItem {
    return this.item(this.#conversationKey(handle)) ?? blankConversation(handle);
  }

  queueSwitch(): QueueSwitch {
    return this.item(keys.switch(MASTER_COPY)) ?? blankSwitch(MASTER_COPY);
  }

  /** The items that this unit of work has added effects to, and whose outboxes are not yet empty. */
  unflushed(): Key[] {
    for (const [address, key] of this.#unflushed) if (!this.item(key)?.outbox.length) this.#unflushed.delete(address);
    return [...this.#unflushed.values()];
  }

  /**
   * Reads a payload that an item refers to. It resolves to nothing if the item no longer refers to it, as when the
   * message has committed meanwhile. The item has then been read again, and the caller starts over.
   */
  async payload(owner: Key, ref: PayloadRef): Promise<Payload | undefined> {
    // The item and its payload change in one transaction, but a concurrent read may see either change first.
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

  /** Empties an item's outbox in the cache alone. Its next write stores that. */
  clearLater(item: VersionedItem): void {
    const key = keyOf(item);
    if (this.item(key) === item) this.#items.set(addressOf(key), { ...item, outbox: [] });
  }

  /** Drops items from the cache, so that memory does not grow with a long backlog. */
  forget(unwanted: readonly Key[]): void {
    for (const key of unwanted) {
      if (this.pending.group && this.item(key)?.outbox.length) continue;
      this.#items.delete(addressOf(key));
      this.#seenAt.delete(addressOf(key));
    }
  }

  /** Applies a rule to a message or conversation, and commits. After a conflict it reads and applies the rule again. */
  change(subject: Subject, rule: StateRule, run?: HandlerRun): Promise<SettledOutcome> {
    return this.#untilNoConflict(
      () => this.keysOf(subject),
      () => this.changeOnce(subject, rule, run),
    );
  }

  /** The same for one item of any kind, which it reads first if need be. */
  async update<T extends Item>(
    key: Key<T>,
    rule: (item: Extract<T, VersionedItem> | undefined, context: RuleContext) => Decision | undefined,
  ): Promise<SettledOutcome> {
    await this.load([key]);
    return this.#untilNoConflict(
      () => [key],
      () => this.#commit((context) => rule(this.item(key), context), [key]),
    );
  }

  /** Decides and commits once. After a conflict, the items are as they are now. */
  async changeOnce(subject: Subject, rule: StateRule, run?: HandlerRun): Promise<ChangeOutcome> {
    const outcome = await this.#commit((context) => rule(this.state(subject), context), this.keysOf(subject), run);
    if (outcome.status === 'conflict') await this.loadState(subject);
    return outcome;
  }

  async #untilNoConflict(inputs: () => Key[], commit: () => Promise<ChangeOutcome>): Promise<SettledOutcome> {
    for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
      // The first conflicts are usually with our own batch, which needs no pause. After one, the items are out of date.
      if (conflicts > 3) {
        await backoff(this.engine.ports, 1);
        await this.reload(inputs());
      }
      const outcome = await commit();
      if (outcome.status !== 'conflict') return outcome;
    }
    throw new InfrastructureError('An item keeps changing between our read and our commit.');
  }

  /** `inputs` are the items that the rule reads. A conflict has them read again. */
  async #commit(
    rule: (context: RuleContext) => Decision | undefined,
    inputs: readonly Key[],
    run?: HandlerRun,
  ): Promise<ChangeOutcome> {
    const { ports, committer } = this.engine;
    const context = this.engine.ruleContext();
    const decision = rule(context);
    if (!decision) return { status: 'unneeded' };

    const changes = changesOf(decision, (key) => this.item(key), context);
    const blobs = payloadsOf(decision).filter(({ ref }) => ref.large);
    if (run?.mayWait && blobs.length === 0 && !this.pending.nextMustBeAlone)
      return this.#commitLater(changes, run, context.now);
    if (!this.pending.isEmpty) await this.pending.store();
    if (blobs.length > 0)
      await Promise.all(blobs.map(({ ref, payload }) => withRetries(ports, () => ports.blobs.put(ref.key, payload))));

    const outcome = await committer.commit({ changes, run, mayMerge: this.#mayMerge && run !== undefined });
    if (outcome.status === 'committed') {
      this.pending.nextMustBeAlone = false;
      this.#keepSaved(changes, context.now);
      reportCommit(ports.monitor, changes, 'stack' in decision ? decision.stack : undefined);
    } else {
      const touched = itemsOf(decision).map(keyOf);
      if (outcome.status === 'conflict') await this.reload([...touched, ...inputs]);
      await this.#dropUnused(blobs, touched);
    }
    return outcome;
  }

  async #commitLater(changes: Changes, run: HandlerRun, now: number): Promise<ChangeOutcome> {
    const before = changes.saved.map(keyOf).map((key) => [key, this.item(key)] as const);
    await this.pending.add({
      changes,
      run,
      apply: () => this.#keepSaved(changes, now),
      undo: () => {
        // As of long ago, so that they are read again before a handler starts on them.
        for (const [key, item] of before) this.#keep(key, item, 0);
      },
      onStored: [() => reportCommit(this.engine.ports.monitor, changes)],
    });
    // A conversation's outbox is not emptied meanwhile, and must not outgrow its item.
    if (changes.saved.some(({ outbox }) => outbox.length > 0 && weightOf(outbox) > LIMITS.inlinePayloadBytes))
      await this.pending.store();
    return { status: 'committed' };
  }

  #keepSaved({ saved }: Changes, now: number): void {
    for (const item of saved) {
      const key = keyOf(item);
      this.#keep(key, item, now);
      if (item.outbox.length > 0) this.#unflushed.set(addressOf(key), key);
    }
  }

  async #fetch(ref: PayloadRef): Promise<Payload | undefined> {
    const { ports } = this.engine;
    if (ref.large) return withRetries(ports, () => ports.blobs.get(ref.key));
    const key = keys.payload(ref.key);
    await this.load([key]);
    const item = this.#items.get(addressOf(key));
    return item?.type === 'payload' ? item.payload : undefined;
  }

  async #dropUnused(blobs: readonly NewPayload[], owners: readonly Key[]): Promise<void> {
    const unused = blobs.filter(
      ({ ref, reusable }) => !reusable && !owners.some((key) => refersTo(this.item(key), ref)),
    );
    await Promise.allSettled(unused.map(({ ref }) => this.engine.ports.blobs.delete(ref.key)));
  }

  #unread(wanted: readonly Key[]): Key[] {
    return wanted.filter((key) => !this.#items.has(addressOf(key)));
  }

  #keep(key: Key, item: Item | undefined, seenAt: number): void {
    if (item) this.#seenAt.set(addressOf(key), seenAt);
    this.#items.set(addressOf(key), item);
  }

  #handleOf({ id, conversation }: Subject): string | undefined {
    const message = this.message(id);
    return message ? message.conversation : conversation;
  }
}
