import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { crowdedSchedules } from './crowded-schedule.ts';
import { simulate } from './simulation.ts';

test('12 crowded schedules keep every promise', async () => {
  await fc.assert(
    fc.property(crowdedSchedules, async (schedule) => void (await simulate(schedule))),
    { numRuns: 12, seed: 2027, endOnFailure: true },
  );
});

/** One conversation whose first message fails twice, and is released after 20 s with 200 behind it. */
const release = (commands, { perSecond = 40, count = 201, script = ['ok'] } = {}) => ({
  seed: 1,
  crowded: true,
  fifo: true,
  players: 20,
  concurrency: 10,
  beforeMove: 'none',
  retry: { queues: [0], inputAttempts: 2, attemptsPerQueue: 2 },
  faults: { racesOnly: true, skewMs: 0 },
  commands,
  messages: Array.from({ length: count }, (_, index) => ({
    at: Math.floor((index * 1000) / perSecond),
    group: 'A',
    id: 'sqs',
    script: index === 0 ? ['throw', 'throw', 'ok'] : script,
    sends: [],
  })),
});

const discards = [1, 2, 3, 4, 5].map((index) => ({ at: 20_000 + 500 * index, verb: 'discard', target: 150 + index }));
const eraseAndEdit = [
  { at: 24_000, verb: 'discard', target: 6 },
  { at: 24_000, verb: 'edit', target: 5 },
];

test.each([
  ['messages keep arriving', release([], { perSecond: 24, count: 1200 }), 1200],
  ['five are discarded', release(discards), 196],
  ['one is erased and one edited', release(eraseAndEdit, { count: 10, script: ['slow'] }), 9],
])('during a release, %s', async (_, schedule, committed) => {
  const { messages } = await simulate(schedule);
  expect(messages.filter(({ outcome }) => outcome === 'committed')).toHaveLength(committed);
});
