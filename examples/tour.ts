// What `npm start` plays. The examples must be deployed with short delays, wherever the AWS variables point.

import { randomBytes } from 'node:crypto';
import { styleText } from 'node:util';
import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { bankChapter } from './bank/chapter.ts';
import { DIRECTORY_PARAMETER, type Directory } from './directory.ts';
import { inventoryChapter } from './inventory/inventory-chapter.ts';
import { outageChapter } from './inventory/outage-chapter.ts';
import { shippingChapter } from './inventory/shipping-chapter.ts';
import { shopChapter } from './shop/chapter.ts';
import type { Chapter, Outcome } from './tour/chapter.ts';
import { eventsOn } from './tour/feed.ts';
import { describe, inStoryOrder, placeOf, subjectOf } from './tour/narration.ts';
import { PATIENCE_MS, settle } from './tour/settle.ts';

/** These leave failures behind to explore. The others leave none. */
const FAILURE_CHAPTERS = [bankChapter, shippingChapter, inventoryChapter];
const CHAPTERS = [...FAILURE_CHAPTERS, outageChapter, shopChapter];

/** Plays each example, shows its events as they come, and resolves to whether everything ended as it should. */
export async function tour(): Promise<boolean> {
  const directory = await findExamples();
  let wrong = 0;
  for (const chapter of CHAPTERS) wrong += await play(chapter, directory);
  console.log(`\n${wrong === 0 ? 'Every message ended as it should.' : `Wrong or late outcomes: ${wrong}.`}`);
  return wrong === 0;
}

/** Sends the tour's messages and prints nothing. It resolves while they are still failing. */
export async function seedFailures(): Promise<void> {
  const { tables } = await findExamples();
  const suffix = newSuffix();
  await Promise.all(
    FAILURE_CHAPTERS.map((chapter) => chapter.begin({ tables, named: (name) => name + suffix, say() {} })),
  );
}

async function findExamples(): Promise<Directory> {
  const { Parameter } = await new SSMClient().send(new GetParameterCommand({ Name: DIRECTORY_PARAMETER }));
  return JSON.parse(Parameter?.Value ?? '');
}

const newSuffix = () => `-${randomBytes(3).toString('hex')}`;

/** Resolves to the number of wrong outcomes. */
async function play(chapter: Chapter, { tables, feedUrl }: Directory): Promise<number> {
  console.log(`\n${styleText('bold', chapter.title)}\n`);
  const suffix = newSuffix();
  const startedAt = Date.now();
  const say = (line: string) => {
    const seconds = `${((Date.now() - startedAt) / 1000).toFixed(1)}s`;
    console.log(`${styleText('dim', seconds.padStart(7))}  ${line}`);
  };

  let settled = false;
  async function narrate(): Promise<void> {
    for await (const events of eventsOn(feedUrl, () => settled)) {
      for (const event of inStoryOrder(events)) {
        const subject = subjectOf(event);
        // The feed may hold the events of other runs. An event's time has whole seconds.
        const ours = subject ? subject.endsWith(suffix) : Date.parse(event.time) > startedAt - 1000;
        const name = subject?.replace(suffix, '') ?? '';
        if (ours) say(`${name.padEnd(10)} ${placeOf(event).padEnd(12)} ${describe(event)}`);
      }
    }
  }
  async function judge() {
    try {
      const outcomes = await chapter.begin({ tables, named: (name) => name + suffix, say });
      return await Promise.all(outcomes.map(async (outcome) => ({ ...outcome, ...(await settle(outcome)) })));
    } finally {
      settled = true;
    }
  }

  const [results] = await Promise.all([judge(), narrate()]);
  console.log();
  for (const result of results) console.log(resultLine(result));
  return results.filter(({ right }) => !right).length;
}

function resultLine({ subject, meaning, expected, observed, right }: Outcome & { observed: unknown; right: boolean }) {
  const name = subject.padEnd(10);
  if (right) return `      ${styleText('green', '✓')}  ${name} ${meaning}`;
  return [
    `      ${styleText('red', '✗')}  ${name} Not so after ${PATIENCE_MS / 1000} s: ${meaning}`,
    `         expected   ${JSON.stringify(expected)}`,
    `         found      ${JSON.stringify(observed)}`,
  ].join('\n');
}
