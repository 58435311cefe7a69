import type { Settings } from '../core/model/settings.ts';
import type { Changes } from '../core/table/changes.ts';
import type { Key } from '../core/table/keys.ts';
import { addressOf, keyOf } from '../core/table/keys.ts';
import { mergeChanges, readsBackUnchanged } from '../core/table/merging.ts';
import { bytesOf, ROOM_BYTES } from '../core/table/packing.ts';
import type { ItemAddress } from '../core/table/reads.ts';
import { textOfAddress, touches } from '../core/table/reads.ts';
import type { Values } from '../core/table/values.ts';
import type { HandlerRun } from './committer.ts';
import type { Engine } from './engine.ts';

/** Some commits of a group were not stored. The unit of work is as it was before the first of them. */
export class GroupUndone extends Error {
  override name = 'GroupUndone';
}

/** A commit that has been decided, and that later messages already see. */
export interface Member {
  readonly changes: Changes;
  readonly run: HandlerRun;
  /** Shows the changes in the unit of work, or takes them back. */
  readonly apply: () => void;
  readonly undo: () => void;
  readonly onStored: (() => void)[];
}

/** For each process, the key attributes of tables in which two puts of a group have turned out to be one item. */
const KEY_NAMES = new WeakMap<Settings, Map<string | undefined, readonly string[] | undefined>>();

/** The commits of messages that have run one after another, to be stored as one transaction. */
export class CommitGroup {
  readonly startedAt: number;
  readonly #engine: Engine;
  readonly #members: Member[];
  #merged: Changes;
  #bytes: number;

  constructor(engine: Engine, first: Member) {
    this.#engine = engine;
    this.startedAt = engine.ports.clock.now();
    this.#members = [first];
    this.#merged = this.#withKnownKeys(first.changes);
    this.#bytes = bytesOf(first.changes);
  }

  /** Returns false if it cannot share the transaction. */
  add(member: Member): boolean {
    const bytes = this.#bytes + bytesOf(member.changes);
    const merged = bytes <= ROOM_BYTES && mergeChanges(this.#merged, this.#withKnownKeys(member.changes), true);
    if (!merged) return false;
    this.#members.push(member);
    this.#merged = merged;
    this.#bytes = bytes;
    return true;
  }

  whenStored(callback: () => void): void {
    this.#members.at(-1)?.onStored.push(callback);
  }

  changesAny(keys: readonly Key[]): boolean {
    const addresses = new Set(keys.map(addressOf));
    return this.#merged.saved.some((item) => addresses.has(addressOf(keyOf(item))));
  }

  /** One of the user's items as the group leaves it. It is `updated` where only DynamoDB can tell what a read gives. */
  itemAt(address: ItemAddress): { readonly item: Values | undefined } | 'updated' | undefined {
    for (const { changes, run } of this.#members.toReversed()) {
      const write = changes.writes.find((write) => !write.ConditionCheck && touches(write, address));
      if (write?.Delete) return { item: undefined };
      if (write) return write.Put && readsBackUnchanged(write.Put.Item) ? { item: write.Put.Item } : 'updated';
      const read = run.reads?.find((read) => textOfAddress(read) === textOfAddress(address));
      if (read) return read;
    }
    return undefined;
  }

  /** Commits all at once, or failing that one by one. It throws unless all are stored, having undone the others. */
  async store(): Promise<void> {
    const members = this.#members;
    let stored = 0;
    try {
      if (await this.#commit(this.#merged, members)) stored = members.length;
      else if (members.length > 1) {
        for (const member of members) {
          if (!(await this.#commit(member.changes, [member]))) break;
          stored++;
        }
        if (stored === members.length) await this.#learnKeys();
      }
    } finally {
      for (const member of members.slice(stored).reverse()) member.undo();
      for (const member of members.slice(0, stored)) for (const callback of member.onStored) callback();
    }
    if (stored < members.length) throw new GroupUndone();
  }

  async #commit(changes: Changes, members: readonly Member[]): Promise<boolean> {
    const lateCall = () => members.map(({ run }) => run.lateCall()).find(Boolean);
    const { status } = await this.#engine.committer.commit({ changes, run: { lateCall }, mayMerge: true });
    return status === 'committed';
  }

  #withKnownKeys(changes: Changes): Changes {
    const known = KEY_NAMES.get(this.#engine.ports.settings);
    if (!known) return changes;
    const writes = changes.writes.map((write) => {
      const names = write.Put && !write.itemKey ? known.get(write.Put.TableName) : undefined;
      return names
        ? { ...write, itemKey: Object.fromEntries(names.map((name) => [name, write.Put?.Item?.[name]])) }
        : write;
    });
    return { ...changes, writes };
  }

  /** A put does not say which attributes are its key. The table is asked only once that has cost a transaction. */
  async #learnKeys(): Promise<void> {
    const { store, settings } = this.#engine.ports;
    const known = KEY_NAMES.get(settings) ?? new Map();
    KEY_NAMES.set(settings, known);
    for (const { Put, itemKey } of this.#merged.writes) {
      if (!Put?.TableName || itemKey || known.has(Put.TableName)) continue;
      known.set(Put.TableName, await store.keyNamesOf(Put.TableName).catch(() => undefined));
    }
  }
}
