import type { BatchShape } from './events.ts';

export interface Shape extends BatchShape {
  readonly name: string;
  readonly groupCommit?: boolean;
  /** Batches in one sample. */
  readonly batches: number;
  /** The most calls for each message, and the least ratios. */
  readonly targets: {
    readonly callsPerMessage: number;
    readonly cpuRatio: number;
    readonly wallRatio: number;
    readonly modelledWallRatio: number;
  };
}

const targets = (callsPerMessage: number, cpuRatio: number, wallRatio: number, modelledWallRatio: number) => ({
  targets: { callsPerMessage, cpuRatio, wallRatio, modelledWallRatio },
});

const GROUPED = { size: 10, batches: 10, groupCommit: true };

export const SHAPES: readonly Shape[] = [
  { name: 'standard-1', size: 1, batches: 40, ...targets(2, 1.1, 1.2, 0.8) },
  { name: 'standard-10', size: 10, batches: 15, ...targets(0.2, 6, 4, 1.15) },
  { name: 'standard-100', size: 100, batches: 3, ...targets(0.04, 13, 6, 3) },
  { name: 'fifo-10-groups', size: 10, groups: 10, batches: 15, ...targets(0.2, 8, 7, 6) },
  { name: 'fifo-1-group', size: 10, groups: 1, batches: 10, ...targets(1.1, 2, 2, 1.1) },
  { name: 'fifo-1-group-commit', ...GROUPED, groups: 1, ...targets(0.2, 8, 7, 5) },
  { name: 'fifo-entity', ...GROUPED, groups: 1, action: 'rewrite', ...targets(0.3, 8, 7, 6) },
  { name: 'standard-hot-counter', ...GROUPED, action: 'add', ...targets(0.2, 6, 4, 1.1) },
];
