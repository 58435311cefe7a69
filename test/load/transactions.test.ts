import { expect, test } from 'vitest';
import { refusalsInCrowd, stepsOnHotItem } from './transactions.ts';

const SENDERS_UNHARMED = { committed: 500, publishedToBus: 500, extraRuns: 0, countedAttempts: 0 };

test('in a crowd, each refused publication is compensated once, or is dead until a replay sends it', async () => {
  const { refused, unrefundable, hookRuns, longestWaitSeconds, ...figures } = await refusalsInCrowd();
  expect(unrefundable).toBeGreaterThan(5);
  expect(refused).toBeGreaterThan(80);
  expect(figures).toEqual({
    ...SENDERS_UNHARMED,
    compensated: refused - unrefundable,
    total: refused - unrefundable,
    dead: unrefundable,
    parked: 0,
    repeats: 0,
    sentByReplay: unrefundable,
  });
  expect(hookRuns).toBeLessThanOrEqual(2 * refused);
  expect(longestWaitSeconds).toBeLessThan(1);
});

test("in 20 conversations, a dead publication holds those behind it, and none of the conversations' messages", async () => {
  const { refused, compensated, dead, parked, ...figures } = await refusalsInCrowd({ conversations: 20 });
  expect(Math.min(compensated, dead, parked)).toBeGreaterThan(5);
  expect(compensated + dead + parked).toBe(refused);
  expect(figures).toMatchObject({ ...SENDERS_UNHARMED, total: compensated, sentByReplay: dead + parked });
  // The player that unblocks a conversation's sends also empties its outbox, perhaps beside the one that filled it.
  expect(figures.repeats).toBeLessThanOrEqual(5);
  expect(figures.hookRuns).toBeLessThanOrEqual(2 * refused);
  expect(figures.longestWaitSeconds).toBeLessThan(1);
});

const EACH_ONCE = {
  committed: 500,
  total: 500,
  stepRuns: 500,
  published: 500,
  distinctTotals: 500,
  wrongStepResults: 0,
  countedAttempts: 0,
};

test.each([1, 3])(
  'lost races on a hot item repeat no step and publish nothing, with each message sent %i times',
  async (copies) => {
    const figures = await stepsOnHotItem({ copies });
    expect(figures).toMatchObject(EACH_ONCE);
    // Without lost races this would test nothing.
    expect(figures.runsEach).toBeGreaterThan(1.5);
    expect(figures.runsEach).toBeLessThanOrEqual(3);
    expect(figures.writeUnitsEach).toBeLessThanOrEqual(30);
  },
);

test('a busy conversation takes each step once, and publishes in order', async () => {
  const figures = await stepsOnHotItem({ fifo: true });
  expect(figures).toMatchObject({ ...EACH_ONCE, outOfOrder: 0, runsEach: 1 });
  expect(figures.writeUnitsEach).toBeLessThanOrEqual(40);
});
