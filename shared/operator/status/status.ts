import type { Counts, QueueSwitch } from '../../core/model/items.ts';
import { LIMITS } from '../../core/model/limits.ts';
import { queueName, type RungOrDead, type Settings } from '../../core/model/settings.ts';
import { addressOf, keys } from '../../core/table/keys.ts';
import { readCounts } from '../../engine/counts.ts';
import type { Engine } from '../../engine/engine.ts';
import { oldestWaitingSince, walkStatusIndex } from '../../engine/status-index.ts';
import { readSwitch } from '../../engine/switch.ts';
import type { MappingState, QueueSettings } from '../../ports.ts';
import { type CircuitStatus, circuitsOf } from '../circuits/status.ts';
import {
  type Warning,
  warningsAboutCircuits,
  warningsAboutPlayer,
  warningsAboutPolling,
  warningsAboutQueue,
} from './warnings.ts';

export interface MappingStatus {
  readonly id: string;
  /** It is `unknown` when Lambda throttled or failed the call, or the account's quota has not allowed it yet. */
  readonly state: MappingState['state'] | 'unknown';
}

export interface StatusOptions {
  /** Waits until every mapping has been read. Beyond a process's first six, that takes nearly a second for each. */
  readonly waitForMappings?: boolean | undefined;
}

/** `since` is when the queue was last turned on or off. What was read before then is out of date. */
export type MappingReader = (since: number, options: StatusOptions) => Promise<MappingStatus[]>;

export interface QueueStatus {
  readonly queue: RungOrDead;
  readonly name: string;
  /** The wait before each attempt. */
  readonly delayMs: number;
  /** How many attempts a message gets here. */
  readonly attempts: number;
  /** SQS's estimate, with delayed and running messages. For the dead queue, the table's exact count. */
  readonly depth: number;
  /** Those of `depth` that a player has now. */
  readonly inFlight: number;
}

export interface Status extends Counts, Pick<Settings, 'application' | 'fifo' | 'poisonMessages'> {
  /** When this was read. Times are milliseconds since 1970. */
  readonly at: number;
  /** Whether the queue is on. `changed` says who last turned it on or off. */
  readonly on: boolean;
  readonly changed: QueueSwitch['changed'];
  readonly mappings: readonly MappingStatus[];
  /** The input queue, the retry queues that exist, and the dead queue. */
  readonly ladder: readonly QueueStatus[];
  /** How long the oldest message has been on the ladder, since it first failed or an operator last moved it. */
  readonly oldestWaitMs: number | undefined;
  /** Messages that were sent with a delay and wait for their time. They are no failure. Counted up to 1,000. */
  readonly scheduled: number;
  /** There are more than `scheduled`. */
  readonly moreScheduled: boolean;
  /** Those that are open, are resuming, or have paused messages. An open one is also a warning. */
  readonly circuits: readonly CircuitStatus[];
  readonly warnings: readonly Warning[];
  /** Nothing is dead, and there is no warning. */
  readonly healthy: boolean;
}

const MAX_SCHEDULED_COUNTED = 1000;

/** They are in no running total, which would add a write to the setting and the firing of every timer. */
async function countScheduled({ ports }: Engine): Promise<Pick<Status, 'scheduled' | 'moreScheduled'>> {
  let scheduled = 0;
  for await (const run of walkStatusIndex(ports, ['scheduled'], { expected: MAX_SCHEDULED_COUNTED + 1 })) {
    scheduled += run.length;
    if (scheduled > MAX_SCHEDULED_COUNTED) return { scheduled: MAX_SCHEDULED_COUNTED, moreScheduled: true };
  }
  return { scheduled, moreScheduled: false };
}

/** Its calls to AWS are bounded, however many messages there are. */
export async function statusOf(
  engine: Engine,
  inputQueue: Promise<QueueSettings> | undefined,
  readMappings: MappingReader | undefined,
  options: StatusOptions,
): Promise<Status> {
  const { ports } = engine;
  const { application, fifo, poisonMessages, ladder } = ports.settings;
  const measure = async (queue: RungOrDead, delayMs: number, attempts: number): Promise<QueueStatus> => {
    const { visible, delayed, inFlight } = await ports.queues.depth(queue);
    const depth = visible + delayed + inFlight;
    return { queue, name: queueName(application, queue), delayMs, attempts, depth, inFlight };
  };
  const queueSwitch = readSwitch(engine);
  const [counts, since, mappings, input, rungs, master, items, scheduled] = await Promise.all([
    readCounts(ports),
    oldestWaitingSince(ports),
    readMappings ? queueSwitch.then(({ changed }) => readMappings(changed?.at ?? 0, options)) : ports.mappings.list(),
    inputQueue,
    Promise.all([
      measure('input', 0, poisonMessages === 'retry' ? ladder.inputAttempts : LIMITS.rollbacksBeforeDisabling),
      ...ladder.retryQueues.map(({ queue, delayMs }) => measure(queue, delayMs, ladder.attemptsPerQueue)),
    ]),
    queueSwitch,
    engine.read([keys.player()]),
    countScheduled(engine),
  ]);

  const { on, changed } = master;
  const circuits = await circuitsOf(engine, master, counts);
  const at = ports.clock.now();
  const name = queueName(application, 'dead');
  const player = items.get(addressOf(keys.player()));
  const warnings = [
    ...warningsAboutPlayer(player?.type === 'player' ? player : undefined),
    ...warningsAboutCircuits(circuits),
    ...warningsAboutPolling(
      on,
      mappings.filter((one): one is MappingState => one.state !== 'unknown'),
    ),
    ...(input ? warningsAboutQueue(input, ports.settings) : []),
  ];
  return {
    application,
    fifo,
    poisonMessages,
    at,
    on,
    changed,
    mappings,
    ladder: [...rungs, { queue: 'dead', name, delayMs: 0, attempts: 0, depth: counts.dead, inFlight: 0 }],
    ...counts,
    ...scheduled,
    circuits,
    oldestWaitMs: since === undefined ? undefined : Math.max(at - since, 0),
    warnings,
    healthy: counts.dead === 0 && warnings.length === 0,
  };
}
