import fc from 'fast-check';
import { seededChance } from '../../shared/memory/chance.ts';

const weighted = (weights) =>
  fc.oneof(...Object.entries(weights).map(([value, weight]) => ({ weight, arbitrary: fc.constant(value) })));
const sometimes = (oneIn) => fc.nat(oneIn - 1).map((roll) => roll === oneIn - 1);
const time = fc.oneof(fc.nat(300), fc.nat(120_000));

/** What a handler does on one attempt. All but the first two are its own fault. */
const behaviour = weighted({
  ok: 10,
  slow: 2,
  throw: 6,
  reject: 1,
  crash: 2,
  hang: 1,
  defer: 1,
  badWrite: 1,
  failCondition: 1,
});

const maybe = (oneIn, arbitrary) =>
  fc.oneof({ weight: oneIn - 1, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary });

const timer = {
  /** In seconds. The last is more than SQS can delay a message. */
  delay: fc.constantFrom(0, 0, 5, 60, 1000),
  behaviour: weighted({ ok: 1, slow: 3, throw: 1 }),
};

const message = fc.record({
  // Some come while a slow handler of the first few is running.
  at: fc.oneof({ weight: 3, arbitrary: time }, fc.nat(3000)),
  group: fc.constantFrom('A', 'A', 'B'),
  /** Where its id comes from. With `idempotencyKey` on, it is always the key. */
  id: fc.constantFrom('sqs', 'header'),
  /** By attempt. The last one repeats. */
  script: fc.array(behaviour, { minLength: 1, maxLength: 4 }),
  compensation: weighted({ ok: 4, throw: 1, crash: 1, hang: 1 }),
  sends: fc.array(weighted({ sink: 5, large: 1, late: 2, event: 2, topic: 3 }), { maxLength: 2 }),
  large: sometimes(10),
  touchesSharedItem: sometimes(4),
  endsConversation: sometimes(12),
  reads: maybe(2, fc.constantFrom(['x'], ['x'], ['y'], ['x', 'y'])),
  writes: maybe(
    2,
    fc.record({ cell: fc.constantFrom('x', 'x', 'y'), how: weighted({ put: 3, update: 3, delete: 1 }) }),
  ),
  /** An attempt that crashes does so inside the last step, unless that is done. */
  steps: maybe(3, fc.constantFrom(['a'], ['a', 'b'])),
  timer: maybe(4, fc.record(timer)),
  /** Picks one of the timers that have been set by then, unless one is running. */
  cancels: maybe(3, fc.nat(3)),
  sentAgainAfter: fc.option(time, { freq: 2, nil: undefined }),
});

const command = fc.record({
  at: time,
  verb: fc.constantFrom(
    'show',
    'replay',
    'move',
    'discard',
    'edit',
    'end',
    'reopen',
    'disable',
    'enable',
    'open',
    'close',
  ),
  target: fc.nat(7),
});

const rate = fc.constantFrom(0, 0.01, 0.05, 0.2);

const faults = fc.record({
  /** Shares of calls that fail, and that succeed but report failure. */
  failed: rate,
  lostAnswer: rate,
  /** The share of calls before or after which the process dies. */
  crash: fc.constantFrom(0, 0.005, 0.03),
  /** Shares of batches that are delivered twice, throttled, or not deleted. */
  delivery: rate,
  /** The share of reads that see only part of a commit. */
  torn: fc.constantFrom(0, 0.5),
  skewMs: fc.constantFrom(0, 900),
  outage: fc.option(fc.record({ port: fc.constantFrom('store', 'queues', 'bus', 'publisher'), from: time, ms: time }), {
    freq: 2,
    nil: undefined,
  }),
});

/** Races alone, which nobody should need the supervisor for. */
const calm = fc.constant({ calm: true, torn: 0.5, skewMs: 0 });

export const schedules = fc.record({
  seed: fc.noShrink(fc.integer({ min: 1 })),
  fifo: fc.boolean(),
  disableQueue: sometimes(5),
  circuitBreaker: sometimes(3),
  groupCommit: sometimes(3),
  idempotencyKey: sometimes(4),
  exceptionClass: fc.boolean(),
  beforeMove: weighted({ none: 6, edit: 2, throw: 1, crash: 1 }),
  retry: fc.record({
    queues: fc.constantFrom([], [0], [0, 4]),
    inputAttempts: fc.integer({ min: 1, max: 3 }),
    attemptsPerQueue: fc.integer({ min: 1, max: 2 }),
  }),
  players: fc.integer({ min: 1, max: 3 }),
  concurrency: fc.constantFrom(10, 1),
  messages: fc.array(message, { minLength: 1, maxLength: 6 }),
  clientTimer: maybe(4, fc.record({ ...timer, at: time, group: fc.constantFrom('A', 'B') })),
  lateQueueAt: fc.option(time, { freq: 2, nil: undefined }),
  commands: fc.array(command, { maxLength: 3 }),
  faults: fc.oneof({ weight: 4, arbitrary: faults }, calm),
});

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
    sends: random() < 0.05 ? ['sink'] : [],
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
    outage: fc.option(fc.tuple(fc.nat(5000), fc.integer({ min: 10_000, max: 300_000 })), { freq: 2, nil: undefined }),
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
    circuitBreaker: drawn.outage !== undefined,
    beforeMove: 'none',
    retry: { queues: [0], inputAttempts: 2, attemptsPerQueue: 2 },
    messages: crowdOf(drawn),
    faults: { calm: true, skewMs: 0 },
  }));
