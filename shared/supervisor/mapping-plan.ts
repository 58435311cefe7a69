import { FRESH, type StoppedMappings } from '../core/model/items.ts';
import { MINUTE } from '../core/model/settings.ts';
import type { MappingState } from '../ports.ts';

/** Another supervisor may have noted a mapping and not yet stopped it, but not for longer than it can run. */
const NOTE_STANDS_MS = 2 * MINUTE;

/** Which mappings to turn the way of the queue's switch, and what to note before doing so. */
export function planMappings(
  queueOn: boolean,
  mappings: readonly MappingState[],
  noted: StoppedMappings = { ...FRESH, type: 'mappings', stopped: [] },
  now: number,
): { toChange: string[]; note?: StoppedMappings | undefined; settled: boolean } {
  // A mapping that somebody else stopped is theirs to start.
  const ours = queueOn ? mappings.filter(({ id }) => noted.stopped.includes(id)) : mappings;
  const toChange = ours.filter(({ state }) => state === (queueOn ? 'off' : 'on')).map(({ id }) => id);
  const settled = toChange.length === 0 && ours.every(({ state }) => state !== 'changing');

  if (queueOn) {
    const mayForget = settled && now >= noted.updatedAt + NOTE_STANDS_MS;
    return { toChange, settled, note: mayForget ? { ...noted, stopped: [] } : undefined };
  }
  return {
    toChange,
    settled,
    note: toChange.length > 0 ? { ...noted, stopped: [...new Set([...noted.stopped, ...toChange])] } : undefined,
  };
}
