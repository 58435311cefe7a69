import type { RuleContext } from '../core/model/decision.ts';
import { LIMITS } from '../core/model/limits.ts';
import type { Ports } from '../ports.ts';
import { eventSender, messageSender, publisher } from './batch-sender.ts';
import { Committer } from './committer.ts';
import { soon } from './gather.ts';
import { memoize } from './memoize.ts';
import type { ReadItems } from './readers.ts';
import { ownItemReader, userItemReader } from './readers.ts';

/**
 * The ports, behind batching. Work on many messages shares one engine, and whatever they ask for at about
 * the same time becomes one call. The player, the exception class, the supervisor and the operator all use it.
 */
export class Engine {
  readonly ports: Ports;
  readonly committer: Committer;
  readonly send: ReturnType<typeof messageSender>;
  readonly getItem: ReturnType<typeof userItemReader>;
  /** For what handlers publish. `publish` is for our own events. */
  readonly publishFor: ReturnType<typeof publisher>;
  readonly publish: ReturnType<typeof eventSender>;
  readonly read: ReadItems;
  /** How many more copies the dead queue takes. Whoever sends one counts it off. */
  readonly deadQueueRoom: () => Promise<{ copies: number }>;

  /** `whenToCommit` can hold commits back, so that more of them share a transaction. */
  constructor(ports: Ports, whenToCommit = soon(ports.clock)) {
    this.ports = ports;
    this.read = ownItemReader(ports);
    this.committer = new Committer(ports, this.read, whenToCommit);
    this.send = messageSender(ports);
    this.publish = eventSender(ports);
    this.getItem = userItemReader(ports);
    this.publishFor = publisher(ports);
    this.deadQueueRoom = memoize(() => roomInDeadQueue(ports));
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
