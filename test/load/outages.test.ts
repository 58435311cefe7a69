import { expect, test } from 'vitest';
import { costOfFailing, outage, poisonFlood, steadyPoison } from './outages.ts';

test.each([
  [1, 2, 10],
  [18, 18, 72],
])('a message that fails %i times runs %i times, for at most %i write units', async (failures, runs, units) => {
  const figures = await costOfFailing(failures);
  expect(figures.runs).toBe(runs);
  expect(figures.writeUnits).toBeLessThanOrEqual(units);
});

test.each([
  ['a standard queue', 0, 18],
  ['5 conversations', 5, 30],
  ['1,800 conversations', 1800, 30],
])('an outage of three hours heals itself on %s', async (_, conversations, units) => {
  const figures = await outage({ conversations });
  expect(figures).toMatchObject({ committed: 1800, dead: 0, openings: 1, closings: 1, outOfOrder: 0 });
  expect(figures.callsWhileDown).toBeLessThanOrEqual(500);
  expect(figures.writeUnitsEach).toBeLessThanOrEqual(units);
  expect(figures.secondsToRecover).toBeLessThan(300);
});

test('a flood of poison delays healthy messages briefly, and still dies after its 18 attempts', async () => {
  const figures = await poisonFlood();
  expect(figures).toMatchObject({ openings: 1, deadAfter18Attempts: 1000 });
  expect(figures.longestHealthyWaitSeconds).toBeLessThan(120);
});

test.each([1, 10])('a steady 30%% of poison opens no circuit, in batches of %i', async (batchSize) => {
  expect(await steadyPoison(batchSize)).toEqual({ openings: 0 });
});
