import type { Explanation } from '../shared/operator/index.ts';

export const EXIT = {
  ok: 0,
  failed: 1,
  invalid: 2,
  'not-found': 3,
  refused: 4,
  credentials: 5,
  denied: 5,
  unreachable: 6,
  unhealthy: 7,
  'failed-again': 8,
  pending: 9,
  interrupted: 130,
} as const satisfies Record<Explanation['code'], number> & Record<string, number>;

export type Exit = keyof typeof EXIT;
