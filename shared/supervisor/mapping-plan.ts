import { FRESH, type StoppedMappings } from '../core/model/items.ts';
import { MINUTE } from '../core/model/settings.ts';
import type { MappingState } from '../ports.ts';

/**
 * The list of stopped mappings is kept this long, since another supervisor may have stored it and be about to stop
 * them.
 */
const KEEP_LIST_MS = 2 * MINUTE;

/** Which mappings to start or stop to match the queue's switch, and the list of stopped ones to store first. */
export function planMappings(
  queueOn: boolean,
  mappings: readonly MappingState[],
  stored: StoppedMappings = { ...FRESH, type: 'mappings', stopped: [] },
  now: number,
): { toChange: string[]; toStore?: StoppedMappings | undefined; settled: boolean } {
  // A mapping that somebody else stopped is theirs to start.
  const ours = queueOn ? mappings.filter(({ id }) => stored.stopped.includes(id)) : mappings;
  const toChange = ours.filter(({ state }) => state === (queueOn ? 'off' : 'on')).map(({ id }) => id);
  const settled = toChange.length === 0 && ours.every(({ state }) => state !== 'changing');

  if (queueOn) {
    const mayForget = settled && now >= stored.updatedAt + KEEP_LIST_MS;
    return { toChange, settled, toStore: mayForget ? { ...stored, stopped: [] } : undefined };
  }
  return {
    toChange,
    settled,
    toStore: toChange.length > 0 ? { ...stored, stopped: [...new Set([...stored.stopped, ...toChange])] } : undefined,
  };
}
