import type { Bill } from './bill.ts';
import type { ColdStart } from './cold-start.ts';
import type { Failures } from './failures.ts';
import { MEMORY_MB, type Memory } from './memory.ts';
import type { Profile } from './profile.ts';
import { CONTENDERS, type Round } from './rounds.ts';
import { SHAPES } from './shapes.ts';
import type { Speed } from './speed.ts';

export function table(heading: readonly string[], rows: readonly (readonly string[])[]): string {
  return [heading, heading.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

export const figure = (value: number): string =>
  value.toLocaleString('en-US', value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });

const allThree = (values: Round<number>) => CONTENDERS.map((contender) => figure(values[contender])).join(' / ');

const missedNote = (met: boolean) => (met ? '' : ', **missed**');
const atMost = (value: number, target: number) => `${figure(value)} (≤ ${target}${missedNote(value <= target)})`;
const atLeast = (ratio: number, target?: number) =>
  `${figure(ratio)}×${target === undefined ? '' : ` (≥ ${target}${missedNote(ratio >= target)})`}`;

export function speedTables(results: readonly Speed[]): string {
  const ratios = SHAPES.flatMap(({ name, targets }) =>
    results
      .filter(({ shape }) => shape === name)
      .map((result) => [
        `\`${name}\``,
        atMost(result.callsPerMessage, targets.callsPerMessage),
        atLeast(result.cpuRatio, targets.cpuRatio),
        atLeast(result.wallRatio, targets.wallRatio),
        atLeast(result.modelledWallRatio, targets.modelledWallRatio),
      ]),
  );
  const times = results.map(({ shape, calls, cpuMs, wallMs, modelledWallMs }) => [
    `\`${shape}\``,
    ...[calls, cpuMs, wallMs, modelledWallMs].map(allThree),
  ]);
  return [
    table(['Shape', 'Calls per message', 'CPU', 'Wall', 'Modelled wall'], ratios),
    table(['Ours / Powertools / bare', 'Calls per message', 'CPU ms per batch', 'Wall ms', 'Modelled wall ms'], times),
  ].join('\n\n');
}

export const coldStartTable = (results: readonly ColdStart[]): string =>
  table(
    ['First batch', 'Ratio', 'Import ms: ours / Powertools / bare', 'With the first batch'],
    results.map(({ size, ratio, importMs, totalMs }) => [
      `${size} ${size === 1 ? 'message' : 'messages'}`,
      atLeast(ratio, 1),
      allThree(importMs),
      allThree(totalMs),
    ]),
  );

export const memoryTable = (results: readonly Memory[]): string =>
  table(
    ['6 MB batch', 'Handlers', 'Peak resident MB'],
    results.map(({ size, bytes = 0, action, peakMegabytes }) => [
      `${figure(size)} × ${figure(bytes)} bytes`,
      action === 'put' ? 'all commit' : 'all fail',
      atMost(peakMegabytes, MEMORY_MB),
    ]),
  );

export function billTable(results: readonly Bill[]): string {
  const pair = (values: Round<number>, print = figure) => `${print(values.antidote)} / ${print(values.powertools)}`;
  const dollars = (value: number) => `$${value.toFixed(2)}`;
  return table(
    ['Ours / Powertools', 'Write units', 'Read units', 'DynamoDB', 'Lambda time', 'Our total'],
    results.map(({ name, writeUnits, readUnits, dynamoDollars, lambdaDollars }) => {
      const total = (who: keyof Round<number>) => dynamoDollars[who] + lambdaDollars[who];
      const percent = Math.round((total('antidote') / total('powertools') - 1) * 100);
      return [
        name,
        pair(writeUnits),
        pair(readUnits),
        pair(dynamoDollars, dollars),
        pair(lambdaDollars, dollars),
        percent > 0 ? `**${percent}% more**` : `${Math.abs(percent)}% less`,
      ];
    }),
  );
}

export const failuresTable = (results: readonly Failures[]): string =>
  table(
    ['Failed attempt', 'Calls', 'Write units: table', 'Status index', '`due` index', 'Read units'],
    results
      .flat()
      .map(({ attempts, calls, writes, statusWrites, dueWrites, reads }) => [
        attempts,
        ...[calls, writes, statusWrites, dueWrites, reads].map(figure),
      ]),
  );

const PROFILE_ROWS = 15;

export const profileTables = (results: readonly Profile[]): string =>
  results
    .map(({ shape, shares }) =>
      table(
        [`\`${shape}\``, 'Share of busy time'],
        shares.slice(0, PROFILE_ROWS).map(({ source, share }) => [source, `${(share * 100).toFixed(1)}%`]),
      ),
    )
    .join('\n\n');
