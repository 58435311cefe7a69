import { strictEqual } from 'node:assert';
import type { RungOrDead } from '../../shared/core/model/settings.ts';
import type { Rig } from './rig.ts';

export async function depthOf(rig: Rig, queue: RungOrDead): Promise<number> {
  const { visible, delayed, inFlight } = await rig.queues.depth(queue);
  return visible + delayed + inFlight;
}

export async function expectDepth(rig: Rig, queue: RungOrDead, expected: number): Promise<void> {
  strictEqual(await depthOf(rig, queue), expected, `The depth of queue ${queue} is wrong.`);
}
