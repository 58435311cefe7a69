// `npm run bench`: the player against Powertools and a bare handler. docs/performance.md has the method.

import { rmSync } from 'node:fs';
import { cpus } from 'node:os';
import { Command } from 'commander';
import pMap from 'p-map';
import { runCommand } from '../../infra/local/command.ts';
import { applyEnv, startEmulator } from '../../infra/local/index.ts';
import { makeScratch } from '../../infra/local/processes.ts';
import { SetupError } from '../../infra/local/setup-error.ts';
import { hasChromium } from '../support/chromium.ts';
import { BILL_CASES, measureBill } from './bill.ts';
import { bundler } from './bundles.ts';
import { measureColdStart } from './cold-start.ts';
import { measureFailures } from './failures.ts';
import { LOAD_SCENARIOS, loadTable, OUTAGE_SCENARIOS } from './load.ts';
import { MEMORY_CASES, measureMemory } from './memory.ts';
import { measureProfile } from './profile.ts';
import { startProxy } from './proxy.ts';
import type { Lab } from './rig.ts';
import { SHAPES } from './shapes.ts';
import { SMOKE } from './smoke.ts';
import { measureSpeed } from './speed.ts';
import { billTable, coldStartTable, failuresTable, memoryTable, profileTables, speedTables } from './tables.ts';
import { CLIENT_SCENARIOS } from './wide/client.ts';
import { consoleTable, measureConsole } from './wide/console.ts';
import { FEATURE_CASES, featureTable, measureFeature } from './wide/features.ts';
import { helpTable, measureHelp } from './wide/help.ts';
import { OPERATOR_SCENARIOS } from './wide/operator.ts';
import { PLAYER_SCENARIOS } from './wide/player.ts';
import { measureReplay, replayTable } from './wide/replay.ts';
import { atEachSize, measureWide, wideTable } from './wide/scenario.ts';
import { SUPERVISOR_SCENARIOS } from './wide/supervisor.ts';
import { measureSynth, synthTable } from './wide/synth.ts';

const options = new Command('npm run bench --')
  .option('--json', 'print JSON instead of Markdown tables')
  .option('--wide', 'time failures, backlogs and bulk work instead, at two sizes each')
  .option('--load', 'play crowded situations in the load model instead, with no emulator')
  .option('--profile', "show where the player's CPU time goes instead")
  .option('--smoke', 'run every scenario once at a tiny size, only to see that it works')
  .option('--only <pattern>', 'run only the measurements whose progress line matches')
  .parse()
  .opts<{ json?: boolean; wide?: boolean; load?: boolean; profile?: boolean; only?: string }>();

const log = (line: string) => console.error(line);
const print = (text: string) => new Promise((resolve) => process.stdout.write(`${text}\n`, resolve));

const tables: string[] = [];

/** Measures the chosen cases one at a time, and adds their tables to the report. */
async function section<Case, Result>(
  title: string,
  cases: readonly Case[],
  nameOf: (one: Case) => string,
  measure: (one: Case) => Promise<Result>,
  format: (results: Result[]) => string,
): Promise<Result[]> {
  const lineOf = (one: Case) => `${title}: ${nameOf(one)}`;
  const results = await pMap(
    cases.filter((one) => new RegExp(options.only ?? '').test(lineOf(one))),
    (one) => {
      log(lineOf(one));
      return measure(one);
    },
    { concurrency: 1 },
  );
  if (results.length > 0) tables.push(`## ${title}\n\n${format(results)}`);
  return results;
}

const named = ({ name }: { name: string }) => name;

/** The cases of one scenario that differ only in their parameters. A smoke run takes the first. */
const variants = <Case>(cases: readonly Case[]) => (SMOKE ? cases.slice(0, 1) : cases);

async function compare(lab: Lab) {
  const results = await section('Speed', variants(SHAPES), named, (shape) => measureSpeed(lab, shape), speedTables);
  const coldStarts = await section(
    'Cold start',
    variants([10, 1]),
    String,
    (size) => measureColdStart(lab, size),
    coldStartTable,
  );
  const bill = await section('The bill', variants(BILL_CASES), named, (one) => measureBill(lab, one), billTable);
  const [failures] = await section('Failures', ['units'], String, () => measureFailures(lab), failuresTable);
  const memory = await section(
    'Memory',
    variants(MEMORY_CASES),
    ({ bytes, action }) => `${bytes} bytes, ${action}`,
    (one) => measureMemory(lab, one),
    memoryTable,
  );
  return { results, coldStartRatio: coldStarts[0]?.ratio, coldStarts, bill, failures, memory };
}

async function goWide(lab: Lab) {
  const scenarios = atEachSize([
    ...PLAYER_SCENARIOS,
    ...CLIENT_SCENARIOS,
    ...OPERATOR_SCENARIOS,
    ...SUPERVISOR_SCENARIOS,
  ]);
  const wide = await section(
    'Other work',
    scenarios,
    ({ name, size }) => `${name}, ${size}`,
    (one) => measureWide(lab, one),
    wideTable,
  );
  const features = await section(
    'Features',
    FEATURE_CASES,
    ({ name, size }) => `${name}, ${size}`,
    measureFeature,
    featureTable,
  );
  const replay = await section('Replay', SMOKE ? [100] : [1000, 10_000], String, measureReplay, replayTable);
  const synth = await section('Synth', variants([1, 10]), String, (count) => measureSynth(lab, count), synthTable);
  const deadCounts = SMOKE ? [80] : [5000, 50_000];
  const page = await section('Console', hasChromium ? deadCounts : [], String, measureConsole, consoleTable);
  const [help] = await section('Command', ['--help'], String, measureHelp, helpTable);
  return { wide, features, replay, synth, console: page, help };
}

async function profile(lab: Lab) {
  return {
    profiles: await section('Profile', variants(SHAPES), named, (shape) => measureProfile(lab, shape), profileTables),
  };
}

async function measure(lab: Lab): Promise<object> {
  if (SMOKE) return { ...(await compare(lab)), ...(await goWide(lab)), ...(await profile(lab)) };
  if (options.wide) return goWide(lab);
  return options.profile ? profile(lab) : compare(lab);
}

async function underLoad() {
  const play = async ([situation, run]: (typeof LOAD_SCENARIOS)[number]) => ({ situation, figures: await run() });
  const playAll = (title: string, scenarios) => section(title, scenarios, ([situation]) => situation, play, loadTable);
  return { load: await playAll('Under load', LOAD_SCENARIOS), outages: await playAll('Outages', OUTAGE_SCENARIOS) };
}

async function onEmulator() {
  const emulator = await startEmulator({ freshAccount: true, log });
  applyEnv(emulator.env);
  const scratch = await makeScratch();
  process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
  const proxy = await startProxy(emulator.endpoint);
  return measure({ env: emulator.env, proxy, scratch, bundle: bundler(scratch) });
}

await runCommand(async () => {
  const report = await (options.load ? underLoad() : onEmulator());
  if (tables.length === 0) throw new SetupError(`No measurement matches ${options.only}.`);
  const machine = `${cpus().length} cores of ${cpus()[0]?.model}, ${process.platform}, Node ${process.versions.node}`;
  await print(
    options.json ? JSON.stringify({ ...report, machine }) : [`Measured on ${machine}.`, ...tables].join('\n\n'),
  );
  return 0;
});
