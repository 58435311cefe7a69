import { SettingsError } from '../shared/core/model/errors.ts';
import {
  DEFAULT_PLAYER_TIMEOUT_MS,
  MINUTE,
  SECOND,
  type Settings,
  timeoutsWithin,
} from '../shared/core/model/settings.ts';
import { formatDuration, milliseconds } from './checks.ts';
import type { QueuedApplicationProps } from './props.ts';

const LAMBDA_TIMEOUT = { minMs: SECOND, maxMs: 15 * MINUTE, stepMs: SECOND };

export interface Timeouts extends Pick<Settings, 'handlerTimeoutMs' | 'commitReserveMs' | 'exceptionClass'> {
  readonly playerMs: number;
}

/** Whichever timeouts are given, the others follow, so that a handler and the exception class fit in the player's. */
export function timeoutsOf({ player, exceptionClass, handlerTimeout }: QueuedApplicationProps): Timeouts {
  const givenHandlerMs = handlerTimeout && milliseconds('handlerTimeout', handlerTimeout);
  const givenClassMs =
    exceptionClass?.timeout && milliseconds('exceptionClass.timeout', exceptionClass.timeout, LAMBDA_TIMEOUT);
  const playerMs = player.timeout
    ? milliseconds('player.timeout', player.timeout, LAMBDA_TIMEOUT)
    : playerTimeoutFor(Math.max(givenHandlerMs ?? 0, givenClassMs ?? 0));

  const shares = timeoutsWithin(playerMs);
  const fitted = (name: string, ms: number) => {
    // Work starts only with its whole timeout and the reserve left. The read before it is allowed as much again.
    const roomMs = playerMs - 2 * shares.commitReserveMs;
    if (ms <= roomMs) return ms;
    throw new SettingsError(
      `${name} is ${formatDuration(ms)}, but a player with a timeout of ${formatDuration(playerMs)} has room for ${formatDuration(roomMs)}. ` +
        `Lower ${name}, or raise player.timeout.`,
    );
  };
  return {
    playerMs,
    commitReserveMs: shares.commitReserveMs,
    handlerTimeoutMs: fitted('handlerTimeout', givenHandlerMs ?? shares.handlerTimeoutMs),
    exceptionClass: exceptionClass && {
      timeoutMs: fitted('exceptionClass.timeout', givenClassMs ?? upToSeconds(shares.handlerTimeoutMs)),
    },
  };
}

const upToSeconds = (ms: number) => Math.ceil(ms / SECOND) * SECOND;

const playerTimeoutFor = (workMs: number) =>
  Math.min(Math.max(DEFAULT_PLAYER_TIMEOUT_MS, upToSeconds(2 * workMs)), LAMBDA_TIMEOUT.maxMs);
