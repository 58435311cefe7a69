import type { Settings } from '../core/model/settings.ts';
import type { ExceptionClassInvoker, Ports } from '../ports.ts';
import { MemoryBlobs } from './blobs.ts';
import { MemoryBus } from './bus.ts';
import { seededChance } from './chance.ts';
import { VirtualClock } from './clock.ts';
import { MemoryMappings } from './mappings.ts';
import { MemoryMonitor } from './monitor.ts';
import { MemoryPublisher } from './publisher.ts';
import { MemoryQueues } from './queues.ts';
import { MemoryStore, type MemoryStoreOptions } from './store.ts';

export interface MemoryPorts extends Ports {
  readonly store: MemoryStore;
  readonly blobs: MemoryBlobs;
  readonly queues: MemoryQueues;
  readonly bus: MemoryBus;
  readonly publisher: MemoryPublisher;
  readonly mappings: MemoryMappings;
  readonly clock: VirtualClock;
  readonly monitor: MemoryMonitor;
}

export interface MemoryOptions extends MemoryStoreOptions {
  /** Connected applications should share one. */
  readonly clock?: VirtualClock | undefined;
  /** @default 1 */
  readonly seed?: number | undefined;
  /** @default one that declines every message */
  readonly exceptionClass?: ExceptionClassInvoker | undefined;
}

export function memoryPorts(settings: Settings, options: MemoryOptions = {}): MemoryPorts {
  const { clock = new VirtualClock(), seed = 1 } = options;
  return {
    settings,
    store: new MemoryStore(options),
    blobs: new MemoryBlobs(),
    queues: new MemoryQueues(settings, clock),
    bus: new MemoryBus(),
    publisher: new MemoryPublisher(),
    exceptionClass: options.exceptionClass ?? { invoke: async () => ({ status: 'declined' }) },
    player: { probe: async () => ({ status: 'started' }) },
    mappings: new MemoryMappings(settings, clock),
    clock,
    chance: seededChance(seed),
    monitor: new MemoryMonitor(),
  };
}
