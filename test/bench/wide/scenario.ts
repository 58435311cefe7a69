import { type Lab, type Rig, type RigOptions, type Sample, withRig } from '../rig.ts';
import { SMOKE } from '../smoke.ts';
import { figure, table } from '../tables.ts';

export interface Scenario extends RigOptions {
  readonly name: string;
  /** It is run at this size, and at ten times that. */
  readonly usualSize: number;
  /** `done` is for work that may stop at a deadline. */
  run(rig: Rig, size: number): Promise<Sample & { done?: number }>;
}

const sizesOf = ({ usualSize }: Scenario) => (SMOKE ? [Math.min(usualSize, 10)] : [usualSize, 10 * usualSize]);

export const atEachSize = (scenarios: readonly Scenario[]) =>
  scenarios.flatMap((scenario) => sizesOf(scenario).map((size) => ({ ...scenario, size })));

export type Wide = Awaited<ReturnType<typeof measureWide>>;

export function measureWide(lab: Lab, scenario: Scenario & { size: number }) {
  const { name, size } = scenario;
  return withRig(lab, scenario, async (rig) => {
    const { calls, cpuMs, wallMs, done = size } = await scenario.run(rig, size);
    return { name, size, done, calls: calls.length, cpuMs, wallMs, peakMegabytes: (await rig.peakMegabytes()) ?? 0 };
  });
}

export const wideTable = (results: readonly Wide[]): string =>
  table(
    ['Work', 'Messages', 'Calls', 'Calls per message', 'CPU ms', 'Modelled wall ms', 'Peak MB'],
    results.map(({ name, size, done, calls, cpuMs, wallMs, peakMegabytes }) => [
      name,
      done === size ? figure(size) : `${figure(done)} of ${figure(size)}`,
      ...[calls, calls / done, cpuMs, wallMs, peakMegabytes].map(figure),
    ]),
  );
