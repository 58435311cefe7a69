import type { RuleContext } from '../core/model/decision.ts';
import type { Item } from '../core/model/items.ts';
import { LIMITS } from '../core/model/limits.ts';
import { addressOf, type Key, keyOf } from '../core/table/keys.ts';
import type { Ports } from '../ports.ts';
import { eventSender, messageSender, publisher } from './batch-sender.ts';
import { Committer } from './committer.ts';
import { gather } from './gather.ts';
import { itemReader } from './item-reader.ts';
import { memoize } from './memoize.ts';
import { withRetries } from './retries.ts';

/**
 * The ports, behind batching. Work on many messages shares one engine, and whatever they ask for at about
 * the same time becomes one call. The player, the exception class, the supervisor and the operator all use it.
 */
export class Engine {
  readonly ports: Ports;
  readonly committer: Committer;
  readonly send: ReturnType<typeof messageSender>;
  readonly getItem: ReturnType<typeof itemReader>;
  /** For what handlers publish. `publish` is for our own events. */
  readonly publishFor: ReturnType<typeof publisher>;
  readonly publish: ReturnType<typeof eventSender>;
  /** Resolves to the items that exist, by `addressOf` their key. The map may also hold items that others asked for. */
  readonly read: (keys: readonly Key[]) => Promise<ReadonlyMap<string, Item>>;
  /** How many more copies the dead queue takes. Whoever sends one counts it off. */
  readonly deadQueueRoom: () => Promise<{ copies: number }>;

  /** `whenToCommit` can hold commits back, so that more of them share a transaction. */
  constructor(ports: Ports, whenToCommit?: (flush: () => void) => void) {
    const when = (flush: () => void) => void ports.clock.after(0, flush);
    this.ports = ports;
    this.committer = new Committer(ports, whenToCommit ?? when);
    this.send = messageSender(ports);
    this.publish = eventSender(ports);
    this.getItem = itemReader(ports);
    this.publishFor = publisher(ports);
    this.deadQueueRoom = memoize(() => roomInDeadQueue(ports));
    this.read = gather(when, async (requests) => {
      const distinct = new Map(requests.flatMap(({ input }) => input.map((key) => [addressOf(key), key] as const)));
      const items = await withRetries(ports, () => ports.store.get([...distinct.values()]));
      const found = new Map(items.map((item) => [addressOf(keyOf(item)), item]));
      for (const request of requests) request.resolve(found);
    });
  }

  ruleContext(): RuleContext {
    const { settings, clock, chance } = this.ports;
    return { settings, now: clock.now(), random: chance.random(), token: chance.token() };
  }
}

async function roomInDeadQueue({ queues }: Ports): Promise<{ copies: number }> {
  // A death must not wait for this estimate. If too many copies are sent, the next sweep deletes the surplus.
  const { visible = 0, inFlight = 0 } = (await queues.depth('dead').catch(() => undefined)) ?? {};
  return { copies: LIMITS.deadQueueCopies - visible - inFlight };
}
