import type { Status } from '../../../../shared/operator/index.ts';
import { counted } from '../../../words.ts';
import type { Tone } from './basics.tsx';
import type { IconName } from './icon.tsx';

export interface Health {
  readonly tone: Tone;
  readonly icon: IconName;
  readonly text: string;
}

/** An application's health in a few words. The worst problem wins. */
export function healthOf(
  { on, dead, healthy, oldestWaitMs, warnings, mappings, circuits }: Status,
  stale: boolean,
): Health {
  if (stale) return { tone: 'plain', icon: 'clock', text: 'Its health is unknown' };
  if (warnings.some(({ code }) => code === 'player-cannot-start'))
    return { tone: 'bad', icon: 'alert', text: 'The player cannot start' };
  if (!on) return { tone: 'bad', icon: 'pause', text: 'The queue is off' };
  const open = circuits.filter(({ state }) => state === 'open').length;
  if (open > 0) return { tone: 'bad', icon: 'pause', text: counted(open, 'open circuit') };
  if (warnings.some(({ code }) => code === 'rescuing'))
    return { tone: 'bad', icon: 'alert', text: 'Nothing is being played' };
  if (dead > 0) return { tone: 'bad', icon: 'alert', text: counted(dead, 'dead message') };
  if (!healthy) return { tone: 'warn', icon: 'alert', text: 'Its set-up needs attention' };
  if (circuits.length > 0) return { tone: 'warn', icon: 'clock', text: 'Paused messages are resuming' };
  if (oldestWaitMs !== undefined) return { tone: 'warn', icon: 'clock', text: 'Messages are being retried' };
  if (mappings.some(({ state }) => state === 'unknown'))
    return { tone: 'plain', icon: 'clock', text: 'No failures, but polling is unknown' };
  return { tone: 'good', icon: 'check', text: 'All is well' };
}
