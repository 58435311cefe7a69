import type { Counts } from '../core/model/items.ts';
import type { Ports } from '../ports.ts';
import { withRetries } from './retries.ts';

export const readCounts = (ports: Ports): Promise<Counts> => withRetries(ports, () => ports.store.counts());
