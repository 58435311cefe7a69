import * as fc from 'fast-check';
import { seededChance } from '../../shared/memory/chance.ts';
import { weighted } from './schedule.ts';

/** Each of a crowd's messages is drawn by its seed, since hundreds of them would take too long to shrink. */
function crowdOf({ seed, count, perSecond, groups, failing, hot, crashing, reading }) {
  const { random } = seededChance(seed);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const failure = () => pick([['throw', 'ok'], ['throw', 'throw', 'throw', 'ok'], ['throw'], ['reject'], ['slow']]);
  return Array.from({ length: count }, (_, index) => ({
    at: Math.floor((index * 1000) / perSecond),
    // Half of the messages are in one conversation.
    group: random() < 0.5 ? 'G0' : `G${Math.floor(random() * groups)}`,
    id: pick(['sqs', 'header']),
    // The first message holds its conversation for long enough that a backlog builds up.
    script:
      index < 2 ? ['throw', 'throw', 'ok'] : random() < crashing ? ['crash'] : random() < failing ? failure() : ['ok'],
    compensation: 'ok',
    sends: random() < 0.05 ? [pick(['queue', 'queue', 'refusingQueue', 'refusingTopic'])] : [],
    whenRefused: pick(['ok', 'ok', 'throw']),
    touchesSharedItem: random() < hot,
    ...(random() < reading && { reads: ['x'], writes: { cell: pick(['x', 'x', 'y']), how: pick(['put', 'update']) } }),
  }));
}

/** Hundreds of messages that arrive steadily, under the kit's load model and with no injected fault. */
export const crowdedSchedules = fc
  .record({
    seed: fc.noShrink(fc.integer({ min: 1 })),
    fifo: weighted({ yes: 3, no: 1 }).map((answer) => answer === 'yes'),
    count: fc.integer({ min: 100, max: 400 }),
    perSecond: fc.constantFrom(10, 24, 40),
    groups: fc.constantFrom(1, 5, 50),
    failing: fc.constantFrom(0, 0.01, 0.1),
    hot: fc.constantFrom(0, 0, 0.2),
    crashing: fc.constantFrom(0, 0, 0, 0.01),
    exceptionClass: fc.boolean(),
    groupCommit: fc.boolean(),
    /** The share of messages that read a cell and write it. */
    reading: fc.constantFrom(0, 0.2),
    /** Every handler fails from the first of these times to the second, with the circuit breaker on. */
    dependencyOutage: fc.option(fc.tuple(fc.nat(5000), fc.integer({ min: 10_000, max: 300_000 })), {
      freq: 2,
      nil: undefined,
    }),
    players: fc.constantFrom(2, 5, 20),
    concurrency: fc.constantFrom(10, 1),
    commands: fc.array(
      fc.record({
        // About when the first backlog is released.
        at: fc.integer({ min: 19_000, max: 26_000 }),
        verb: fc.constantFrom('discard', 'discard', 'edit', 'edit', 'replay'),
        target: fc.nat(400),
      }),
      { maxLength: 8 },
    ),
  })
  .map((drawn) => ({
    ...drawn,
    crowded: true,
    finalClientRetry: true,
    circuitBreaker: drawn.dependencyOutage !== undefined,
    beforeMove: 'none',
    retry: { queues: [0], inputAttempts: 2, attemptsPerQueue: 2 },
    messages: crowdOf(drawn),
    faults: { racesOnly: true, skewMs: 0 },
  }));
