import type { ItemAddress } from '../core/table/reads.ts';
import type { Values } from '../core/table/values.ts';
import type { Member } from './commit-group.ts';
import { CommitGroup } from './commit-group.ts';
import type { Engine } from './engine.ts';

/** Under `groupCommit`, the commits that a unit of work already shows, and that are not stored yet. */
export class PendingCommits {
  /** After a group has failed, its first commit that was not stored is made by itself, to learn why. */
  nextMustBeAlone = false;
  readonly #engine: Engine;
  #group: CommitGroup | undefined;
  /** A failure stays here until `restart`, because the call that met it may be one that its handler never awaited. */
  #storing: Promise<void> | undefined;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  get isEmpty(): boolean {
    return this.#group === undefined && this.#storing === undefined;
  }

  /** The commits that are still gathering. */
  get group(): CommitGroup | undefined {
    return this.#group;
  }

  /** If the commit cannot share a transaction with the earlier ones, those are stored first. */
  async add(member: Member): Promise<void> {
    if (!this.#group?.add(member)) {
      await this.store();
      this.#group = new CommitGroup(this.#engine, member);
    }
    member.apply();
  }

  /** Whatever must not rest on pending commits calls this first, and may get `GroupUndone`. */
  async store(): Promise<void> {
    const group = this.#group;
    this.#group = undefined;
    if (group) this.#storing = this.#store(group);
    await this.#storing;
  }

  /** Stores what it can, and accepts commits again. The caller goes on from what is stored. */
  async restart(): Promise<void> {
    await this.store().catch(() => undefined);
    this.#storing = undefined;
  }

  /** Calls back once all that has been committed so far is stored, and never if some of it is undone. */
  whenStored(callback: () => void): void {
    if (this.#group) this.#group.whenStored(callback);
    else if (this.#storing !== undefined) void this.#storing.then(callback, () => undefined);
    else callback();
  }

  /** Reads one of the user's items, as the pending commits leave it. */
  async getItem(address: ItemAddress): Promise<Values | undefined> {
    const pending = this.#group?.itemAt(address);
    if (typeof pending === 'object') return pending.item;
    if (pending === 'updated' || this.#storing !== undefined) await this.store();
    return this.#engine.getItem(address);
  }

  async #store(group: CommitGroup): Promise<void> {
    try {
      await group.store();
      this.#storing = undefined;
    } catch (error) {
      this.nextMustBeAlone = true;
      throw error;
    }
  }
}
