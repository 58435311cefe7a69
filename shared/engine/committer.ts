import type { VersionedItem } from '../core/model/items.ts';
import type { Reason } from '../core/model/reason.ts';
import { outcomesOf, type PartOutcome } from '../core/table/cancellation.ts';
import type { Changes } from '../core/table/changes.ts';
import { combine } from '../core/table/combine.ts';
import { addressOf, keyOf } from '../core/table/keys.ts';
import { actionsOf, pack, type TransactionPart } from '../core/table/packing.ts';
import type { Read } from '../core/table/reads.ts';
import type { CommitResult } from '../core/table/transaction.ts';
import type { StagedWrite } from '../core/table/writes.ts';
import { sameItem, type Write } from '../core/table/writes.ts';
import type { Ports } from '../ports.ts';
import { diagnoseRefusal } from './diagnose-refusal.ts';
import { ContentionError, InfrastructureError, isInternalError } from './faults.ts';
import { gather, type Request } from './gather.ts';
import type { ReadItems } from './readers.ts';
import { backoff, mayRetry } from './retries.ts';

export type CommitOutcome =
  | { readonly status: 'committed' }
  /** One of our own items has changed since it was read. */
  | { readonly status: 'conflict' }
  /** A handler's condition failed, perhaps only because another message of the batch wrote after it had read. */
  | { readonly status: 'outdated' }
  /** A handler's own write failed. `unmet` is that write, if it was its condition that failed. */
  | { readonly status: 'failed'; readonly reason: Reason; readonly unmet?: StagedWrite | undefined };

/** The run of user code whose work a commit holds. */
export interface HandlerRun {
  /** `Committer.writeCount` when it started, to find the writes that it cannot have seen. */
  readonly writesAtStart?: number | undefined;
  readonly reads?: readonly Read[] | undefined;
  /** Its commit may wait, to share a transaction with those of the messages that run after it. */
  readonly mayWait?: boolean | undefined;
  /**
   * Returns an error if the handler used its `tx` after returning. Its work is then incomplete, and must not commit.
   */
  readonly lateCall: () => Reason | undefined;
}

export interface Proposal {
  readonly changes: Changes;
  readonly run?: HandlerRun | undefined;
  /** Its writes may be merged with other proposals' writes to the same items. */
  readonly mayMerge?: boolean | undefined;
}

type Try = Proposal & { readonly tries: number };

/** A try that must be repeated. The tries of one round share their jitter, so that they are batched together again. */
interface RetryableFailure {
  readonly error: unknown;
  readonly jitter: number;
}

/** `apart` says that it was merged with others and that failed, so each must be tried by itself. */
type TryResult = CommitOutcome | RetryableFailure | 'apart';

interface Pending extends TransactionPart, Request<Try, TryResult> {
  readonly jitter: number;
}

/** Commits many messages' changes in few transactions, with the outcome that each would have had alone. */
export class Committer {
  readonly #joinRound: (proposal: Try) => Promise<TryResult>;
  readonly #ports: Ports;
  readonly #read: ReadItems;
  /** Handlers' writes whose items were busy. */
  readonly #contended: Write[] = [];
  /** Handlers' writes that have, or may have, been committed, in order. */
  readonly #written: StagedWrite[] = [];
  /** Our items in calls that threw, which may have been stored all the same. */
  readonly #unanswered = new WeakSet<VersionedItem>();
  #previous: Promise<unknown> = Promise.resolve();

  /** `when` calls back when it is time to commit what has gathered. */
  constructor(ports: Ports, read: ReadItems, when: (flush: () => void) => void) {
    this.#ports = ports;
    this.#read = read;
    this.#joinRound = gather(
      (flush) => when(() => void this.#previous.then(flush)),
      (requests) => {
        const jitter = ports.chance.random();
        const served = this.#serve(
          requests.map(({ input, resolve, reject }) => ({ changes: input.changes, jitter, input, resolve, reject })),
        );
        // One round at a time, or our own transactions would cancel each other.
        this.#previous = served.catch(() => undefined);
        return served;
      },
    );
  }

  get writeCount(): number {
    return this.#written.length;
  }

  async commit({ changes, run, mayMerge }: Proposal): Promise<CommitOutcome> {
    for (let tries = 1; ; tries++) {
      let result = await this.#joinRound({ changes, run, mayMerge, tries });
      while (result === 'apart') {
        mayMerge = false;
        result = await this.#joinRound({ changes, run, mayMerge, tries });
      }
      if (!('error' in result))
        return result.status === 'conflict' && (await this.#isStored(changes)) ? { status: 'committed' } : result;
      // An invocation that waited long for a hot item would make Lambda start more, which all want that item too.
      if (!mayRetry(this.#ports, tries)) throw result.error;
      await backoff(this.#ports, tries, result.jitter);
    }
  }

  /** If DynamoDB's response was lost, the retry conflicts with our own first try. Any item's version shows that. */
  async #isStored({ saved }: Changes): Promise<boolean> {
    if (!saved.some((item) => this.#unanswered.has(item))) return false;
    const found = await this.#read(saved.map(keyOf));
    return saved.some((item) => {
      const stored = found.get(addressOf(keyOf(item)));
      return stored !== undefined && 'version' in stored && stored.version === item.version;
    });
  }

  async #serve(parts: Pending[]): Promise<void> {
    let pending = parts.filter(({ input, resolve }) => {
      // After a try whose answer was lost, the work may be committed already.
      const reason = input.tries === 1 ? input.run?.lateCall() : undefined;
      if (reason) resolve({ status: 'failed', reason });
      return !reason;
    });
    if (pending.length > 1 && pending.some(({ input }) => input.mayMerge)) pending = merged(pending);
    while (pending.length > 0) {
      for (const part of pending.filter((part) => this.#isOutdated(part))) {
        part.resolve({ status: 'outdated' });
        pending = pending.filter((other) => other !== part);
      }
      for (const part of pending) part.contended = writesAny(part, this.#contended);
      const { transactions, waiting } = pack(pending);
      const results = await Promise.all(transactions.map((transaction) => this.#send(transaction)));
      const busy: Write[] = [];
      const again = await Promise.all(results.map(({ parts, result }) => this.#resolveParts(parts, result, busy)));
      // What waited for an item that has just been busy would only be cancelled too.
      pending = [...again.flat(), ...waiting].flatMap((part) =>
        writesAny(part, busy) ? failForNow(part, new ContentionError('An item is busy')) : part,
      );
      this.#contended.push(
        ...busy.filter((write) => !this.#contended.some((other) => sameItem(write, other) === true)),
      );
    }
  }

  async #send(parts: Pending[]): Promise<{ parts: Pending[]; result: CommitResult | Error }> {
    const result = await this.#ports.store.commit(actionsOf(parts)).catch((error: Error) => error);
    if (result instanceof Error || result.status === 'committed') {
      for (const { changes } of parts) this.#written.push(...changes.writes);
    }
    if (result instanceof Error)
      for (const item of parts.flatMap(({ changes }) => changes.saved)) this.#unanswered.add(item);
    return { parts, result };
  }

  /** Resolves the parts whose outcome is known, and returns those that must be sent again. It adds to `busy`. */
  async #resolveParts(parts: Pending[], result: CommitResult | Error, busy: Write[]): Promise<Pending[]> {
    // A call that threw may have committed. Retrying is still safe, because the versions would no longer match.
    if (isInternalError(result)) throw result;
    if (result instanceof Error) return parts.flatMap((part) => failForNow(part, result));
    if (result.status === 'committed') {
      for (const part of parts) part.resolve(result);
      return [];
    }
    if (result.status === 'refused') {
      const [only] = parts;
      return only && parts.length === 1
        ? this.#resolveRefused(only, result.reason)
        : parts.map((part) => ({ ...part, alone: true }));
    }
    const outcomes = outcomesOf(parts, result.reasons);
    for (const outcome of outcomes) if (outcome.type === 'busy' && outcome.write) busy.push(outcome.write);
    return parts.flatMap((part, index) => this.#resolveCancelled(part, outcomes[index]));
  }

  #resolveCancelled(part: Pending, outcome: PartOutcome | undefined): Pending[] {
    switch (outcome?.type) {
      case 'conflict':
        part.resolve({ status: 'conflict' });
        return [];
      case 'write-failed': {
        part.resolve(
          outcome.onCondition && this.#wasWrittenSinceStart(part, outcome.write)
            ? { status: 'outdated' }
            : { status: 'failed', reason: outcome.reason, unmet: outcome.onCondition ? outcome.write : undefined },
        );
        return [];
      }
      case 'busy':
        return failForNow(part, new ContentionError('A commit was cancelled', outcome.reason));
      case 'faulted':
        return failForNow(part, new InfrastructureError('A commit was cancelled', outcome.reason));
      default:
        return [part];
    }
  }

  /** Whether another message of this batch has written to an item since a handler started. */
  #wasWrittenSinceStart({ input, changes }: Pending, write: Write): boolean {
    const since = this.#written.slice(input.run?.writesAtStart);
    return since.some((other) => !other.ConditionCheck && !changes.writes.includes(other) && sameItem(write, other));
  }

  /** A commit that rests on a read which a batch-mate has since overwritten would only be cancelled, and billed. */
  #isOutdated(part: Pending): boolean {
    const { run, tries } = part.input;
    if (tries > 1 || run?.writesAtStart === undefined || run.writesAtStart === this.#written.length) return false;
    const since = this.#written
      .slice(run.writesAtStart)
      .filter((other) => other.checksRead && !other.ConditionCheck && !part.changes.writes.includes(other));
    return part.changes.writes.some(
      (write) => write.checksRead && since.some((other) => sameItem(write, other) === true),
    );
  }

  async #resolveRefused(part: Pending, refusal: Reason): Promise<Pending[]> {
    try {
      const reason = await diagnoseRefusal(this.#ports, part.changes);
      if (!reason) return failForNow(part, new InfrastructureError('A commit was refused', refusal));
      part.resolve({ status: 'failed', reason });
      return [];
    } catch (error) {
      return failForNow(part, error);
    }
  }
}

function merged(pending: readonly Pending[]): Pending[] {
  const combined = combine(pending.filter(({ input }) => input.mayMerge)).flatMap(({ parts, changes }): Pending[] => {
    const [first] = parts;
    if (!first || parts.length === 1) return parts;
    const resolve = (result: TryResult) => {
      const isForAll = result !== 'apart' && ('error' in result || result.status === 'committed');
      for (const part of parts) part.resolve(isForAll ? result : 'apart');
    };
    return [{ ...first, changes, input: { changes, tries: first.input.tries }, resolve }];
  });
  return [...combined, ...pending.filter(({ input }) => !input.mayMerge)];
}

function failForNow(part: Pending, error: unknown): [] {
  part.resolve({ error, jitter: part.jitter });
  return [];
}

/** A put does not say which attributes are its key, so one counts only if it is the very write that was busy. */
const writesAny = ({ changes }: TransactionPart, writes: readonly Write[]) =>
  writes.some((other) => changes.writes.some((write) => write === other || sameItem(write, other) === true));
