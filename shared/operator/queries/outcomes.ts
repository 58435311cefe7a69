import { chunked } from '../../core/model/chunked.ts';
import type { MessageItem } from '../../core/model/items.ts';
import { headline, type Reason } from '../../core/model/reason.ts';
import { SECOND } from '../../core/model/settings.ts';
import type { Engine } from '../../engine/engine.ts';
import { readSwitch } from '../../engine/switch.ts';
import { UnitOfWork } from '../../engine/unit-of-work.ts';
import { entriesSince, type Seen } from '../commands/seen.ts';
import { type HoldReason, holdReasonOf } from '../conversations/hold.ts';
import { pause } from '../pause.ts';
import { IDS_PER_READ } from './read.ts';

/** What has become of a message since it was replayed or moved. */
export interface MessageOutcome extends Seen {
  /**
   * - `pending`: no attempt has ended yet.
   * - `retrying`: an attempt has failed again, and it has more.
   * - `held`: it is parked behind a message that has failed.
   * - `paused`: it waits for its circuit, or is parked behind a message that does.
   * - `unknown`: the table no longer has it.
   */
  readonly outcome:
    | 'pending'
    | 'committed'
    | 'retrying'
    | 'dead'
    | 'compensated'
    | 'discarded'
    | 'held'
    | 'paused'
    | 'unknown';
  /** For one that is retrying or dead. */
  readonly error?: Reason | undefined;
}

export interface FollowOptions {
  /** @default 1000 */
  readonly intervalMs?: number | undefined;
  /** How long to wait at most. By default there is no limit. */
  readonly timeoutMs?: number | undefined;
  /** Called after each poll, with the number of messages that are still pending. */
  readonly onPending?: ((count: number) => void) | undefined;
  readonly signal?: AbortSignal | undefined;
}

export async function outcomesOf(engine: Engine, taken: readonly Seen[]): Promise<MessageOutcome[]> {
  const outcomes: MessageOutcome[] = [];
  for (const some of chunked(taken, IDS_PER_READ)) {
    const unit = new UnitOfWork(engine);
    const holds = new Map<string, Promise<HoldReason | undefined>>();
    async function read({ id, revision }: Seen): Promise<MessageOutcome> {
      const { message, conversation } = await unit.loadState({ id });
      if (message?.status !== 'parked' || !conversation) return { id, revision, ...outcomeOf(message, revision) };
      const hold = holds.get(conversation.handle) ?? holdReasonOf(engine, conversation);
      holds.set(conversation.handle, hold);
      const reason = await hold;
      return { id, revision, outcome: reason === 'failure' ? 'held' : reason === 'circuit' ? 'paused' : 'pending' };
    }
    outcomes.push(...(await Promise.all(some.map(read))));
  }
  return outcomes;
}

function outcomeOf(message: MessageItem | undefined, revision: string): Omit<MessageOutcome, keyof Seen> {
  if (!message) return { outcome: 'unknown' };
  const { status } = message;
  const error = message.type === 'record' && message.error ? headline(message.error) : undefined;
  if (status === 'scheduled') return { outcome: 'pending' };
  if (status === 'dead') return { outcome: status, error };
  if (status !== 'waiting' && status !== 'parked') return { outcome: status };
  const hasFailed = entriesSince(message, revision).some(({ type }) => type === 'aborted');
  return hasFailed ? { outcome: 'retrying', error } : { outcome: 'pending' };
}

/** Polls until no message is pending. It gives up when the time is over, the signal aborts, or the queue is off. */
export async function follow(
  engine: Engine,
  taken: readonly Seen[],
  options: FollowOptions,
): Promise<MessageOutcome[]> {
  const { clock } = engine.ports;
  const { intervalMs = SECOND, timeoutMs = Number.POSITIVE_INFINITY, onPending, signal } = options;
  const until = clock.now() + timeoutMs;
  const outcomes = new Map<string, MessageOutcome>();
  for (let pending = taken; ; await pause(clock, intervalMs, signal)) {
    const { on } = await readSwitch(engine);
    const found = await outcomesOf(engine, pending);
    for (const one of found) outcomes.set(one.id, one);
    pending = found.filter(({ outcome }) => outcome === 'pending');
    onPending?.(pending.length);
    if (pending.length === 0 || !on || signal?.aborted || clock.now() >= until) return [...outcomes.values()];
  }
}
