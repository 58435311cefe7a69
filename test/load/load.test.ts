import { expect, test } from 'vitest';
import * as scenarios from './scenarios.ts';

test('a busy conversation catches up after a failure, with no extra run, and then costs what it did', async () => {
  const figures = await scenarios.busyConversation();
  expect(figures).toMatchObject({ extraRuns: 0, mostHandlersAtOnce: 1 });
  expect(figures.minutesToCatchUp).toBeGreaterThan(0);
  expect(figures.writeUnitsAfter).toBeCloseTo(figures.writeUnitsBefore, 1);
});

test('discards during a release make no other message run again', async () => {
  expect(await scenarios.discardsDuringRelease()).toEqual({ runs: 195, committed: 195 });
});

test('a message that is erased or edited during a release does not run with its old body', async () => {
  expect(await scenarios.commandsDuringRelease()).toEqual({ runsOfOldBodies: 0, runsOfNewBody: 1 });
});

test.each([true, false])(
  'a release whose ticket is lost is at most two minutes late (arrivals: %s)',
  async (arrivals) => {
    expect((await scenarios.lostReleaseTicket(arrivals)).secondsLate).toBeLessThan(120);
  },
);

test('arrivals do not slow a release', async () => {
  const { secondsAlone, secondsWithArrivals } = await scenarios.arrivalsDuringRelease();
  expect(secondsWithArrivals).toBeLessThan(secondsAlone + 0.5);
});

test('healthy conversations do not wait for a release in their batch', async () => {
  expect((await scenarios.healthyBesideRelease()).longestWaitSeconds).toBeLessThan(1);
});

test('healthy conversations do not wait for a suspect in their batch', async () => {
  const { countedCrashes, longestWaitSeconds } = await scenarios.healthyBesideCrashes();
  expect(countedCrashes).toBeGreaterThan(15);
  expect(longestWaitSeconds).toBeLessThan(1);
});

test('when one message in ten kills the process, the others are under five minutes late', async () => {
  const { longestWaitSeconds, healthyCounted } = await scenarios.oneInTenCrashes();
  expect(longestWaitSeconds).toBeLessThan(300);
  expect(healthyCounted).toBe(0);
});

test.each([10, 200])(
  'slow handlers that run one at a time cost little in batches of %i, and are not listed',
  async (size) => {
    const figures = await scenarios.slowHandlers(size);
    expect(figures).toMatchObject({ committed: 200, mostListed: 0, extraRuns: 0 });
    expect(figures.writeUnitsEach).toBeLessThanOrEqual(14);
  },
);

test('a hot item holds up neither the other messages nor the invocations', async () => {
  const figures = await scenarios.hotItem();
  expect(figures).toMatchObject({ committed: 5000, countedAttempts: 0 });
  expect(figures.longestColdWaitSeconds).toBeLessThan(0.2);
  expect(figures.longestHotWaitSeconds).toBeLessThan(60);
});

test.each([
  [3000, false],
  [10_000, false],
  [5000, true],
])(
  'erasing one of %i dead messages takes a bounded number of calls (every one has a copy: %s)',
  async (count, everyCopy) => {
    const { bodyIsGone, copies, callsToRemove, idleCalls } = await scenarios.eraseAmongDead(count, everyCopy);
    expect([bodyIsGone, copies]).toEqual([true, 1999]);
    expect(callsToRemove).toBeLessThan(700);
    expect(idleCalls).toBeLessThan(20);
  },
);

test('a conversation forgets its blocked sends when they have gone', async () => {
  const { readUnitsBefore, ...figures } = await scenarios.blockedSends();
  expect(figures).toEqual({ expires: true, readUnitsAfter: readUnitsBefore, sent: 3 });
});
