import { Command } from 'commander';
import * as fc from 'fast-check';
import { crowdedSchedules } from './crowded-schedule.ts';
import { schedules } from './schedule.ts';
import { simulate } from './simulation.ts';

const { runs, seed, path, crowded } = new Command('npm run simulate --')
  .description('Plays seeded schedules of messages, faults and commands, and checks every promise.')
  .option('--runs <count>', 'how many schedules', Number, 1000)
  .option('--crowded', 'hundreds of messages that arrive steadily, instead of a few with faults')
  .option('--seed <number>', 'the same seed gives the same schedules', Number, Date.now() % 2 ** 31)
  .option('--path <path>', 'go straight to the schedule that an earlier run reported')
  .parse()
  .opts();
if (!Number.isInteger(runs) || runs < 1 || !Number.isInteger(seed)) {
  console.error('--runs and --seed take whole numbers.');
  process.exit(2);
}

let played = 0;
const property = fc.property(crowded ? crowdedSchedules : schedules, async (schedule) => {
  await simulate(schedule);
  if (++played % 10_000 === 0) console.error(`${played} schedules played`);
});
await fc.assert(property, {
  numRuns: path ? 1 : runs,
  seed,
  path,
  endOnFailure: Boolean(path || crowded),
  noDefaultPlugins: true,
  plugins: [() => ({ onAllRunsComplete: report })],
});

function report(result) {
  if (result.failed) {
    console.error(result.errorInstance);
    console.error(
      `The smallest failing schedule, found after ${result.numRuns}:`,
      JSON.stringify({ ...result.counterexample[0], ...(crowded && { messages: undefined }) }),
    );
    console.error(
      `Reproduce it with: npm run simulate -- ${crowded ? '--crowded ' : ''}--seed ${seed} --path ${result.counterexamplePath}`,
    );
    process.exitCode = 1;
  } else {
    console.log(`${result.numRuns} schedules kept every promise (seed ${seed}).`);
  }
}
