import * as fc from 'fast-check';
import { VERBS } from './operator.ts';

export const weighted = (weights) =>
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
  sends: fc.array(
    weighted({ queue: 4, large: 1, bus: 2, topic: 2, refusingQueue: 2, refusingBus: 1, refusingTopic: 1 }),
    { maxLength: 2 },
  ),
  /** What `finalClientRetry` does with each of those that is refused. */
  whenRefused: weighted({ ok: 5, throw: 2, crash: 1, hang: 1, badWrite: 1 }),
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

const command = fc.record({ at: time, verb: fc.constantFrom(...Object.keys(VERBS)), target: fc.nat(7) });

/** Often while one of the first few messages has a send refused, or compensated. */
const timeOfRefusals = fc.oneof(time, fc.nat(1500));

const commandOnRefusedSend = fc.record({
  at: timeOfRefusals,
  verb: fc.constantFrom('replay', 'replay', 'discard', 'discard', 'show'),
  target: fc.nat(7),
  onRefusedSend: fc.constant(true),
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
  partialRead: fc.constantFrom(0, 0.5),
  skewMs: fc.constantFrom(0, 900),
  outage: fc.option(fc.record({ port: fc.constantFrom('store', 'queues', 'bus', 'publisher'), from: time, ms: time }), {
    freq: 2,
    nil: undefined,
  }),
});

/** No call fails, so nothing should need the supervisor. */
const racesOnly = fc.constant({ racesOnly: true, partialRead: 0.5, skewMs: 0 });

export const schedules = fc.record({
  seed: fc.noShrink(fc.integer({ min: 1 })),
  fifo: fc.boolean(),
  disableQueue: sometimes(5),
  circuitBreaker: sometimes(3),
  groupCommit: sometimes(3),
  idempotencyKey: sometimes(4),
  exceptionClass: fc.boolean(),
  /** Whether the exception class, if there is one, has this hook. */
  finalClientRetry: sometimes(4).map((lacksIt) => !lacksIt),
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
  refusalsEndAt: maybe(2, timeOfRefusals),
  commands: fc.array(fc.oneof({ weight: 3, arbitrary: command }, commandOnRefusedSend), { maxLength: 4 }),
  faults: fc.oneof({ weight: 4, arbitrary: faults }, racesOnly),
});
