import * as outages from '../load/outages.ts';
import * as scenarios from '../load/scenarios.ts';
import * as powertools from './powertools-outage.ts';
import { figure, table } from './tables.ts';

export const LOAD_SCENARIOS = Object.entries({
  'One conversation, 24 messages a second, and one fails three times': scenarios.busyConversation,
  'A release of 1,000, with handlers that take no time': scenarios.releaseSpeed,
  'Five discards during the release of 200': scenarios.discardsDuringRelease,
  'One message is erased, and one edited, during a release': scenarios.commandsDuringRelease,
  "A release's ticket is lost, and a message arrives every 30 s": scenarios.lostReleaseTicket,
  'A release of 500, with 40 arrivals a second': scenarios.arrivalsDuringRelease,
  '200 healthy conversations beside a release of 1,000': scenarios.healthyBesideRelease,
  '200 healthy conversations beside five that crash': scenarios.healthyBesideCrashes,
  'One message in ten kills the process': scenarios.oneInTenCrashes,
  '12 s handlers, one at a time, in a batch of 200': scenarios.slowHandlers,
  '200 updates a second to one item, among 1,000 messages a second': scenarios.hotItem,
  'One erase among 10,000 dead messages': scenarios.eraseAmongDead,
  'One erase among 101,000 dead messages': () => scenarios.eraseAmongDead(101_000),
  "A queue refuses a conversation's sends for a while": scenarios.blockedSends,
});

const OUTAGES = {
  'a standard queue': {},
  '5 conversations': { conversations: 5 },
  '1,800 conversations': { conversations: 1800 },
};

export const OUTAGE_SCENARIOS = [
  ['One message fails once: ours', () => outages.costOfFailing(1)],
  ['One message fails once: Powertools', () => powertools.costOfFailing(1)],
  ['One message fails 18 times: ours', () => outages.costOfFailing(18)],
  ['One message fails 18 times: Powertools', () => powertools.costOfFailing(18)],
  ...Object.entries(OUTAGES).flatMap(([name, options]) => [
    [`Down for 3 hours, ${name}: ours`, () => outages.outage(options)],
    [`Down for 3 hours, ${name}: Powertools`, () => powertools.outage(options)],
  ]),
  ['Down for 3 hours, a standard queue: ours with no breaker', () => outages.outage({ circuitBreaker: false })],
  ['A flood of 1,000 poison messages', outages.poisonFlood],
  ['A steady 30% of poison, batches of 1', () => outages.steadyPoison(1)],
  ['A steady 30% of poison, batches of 10', () => outages.steadyPoison(10)],
];

const inWords = (name: string) => name.replace(/[A-Z]|\d+/g, (letter) => ` ${letter.toLowerCase()}`);

export const loadTable = (results) =>
  table(
    ['Situation', 'Modelled'],
    results.map(({ situation, figures }) => [
      situation,
      Object.entries(figures)
        .map(([name, value]) => `${inWords(name)}: ${typeof value === 'number' ? figure(value) : value}`)
        .join('; '),
    ]),
  );
