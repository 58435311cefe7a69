import { SettingsError } from '../core/model/errors.ts';
import { DEFAULT_VERSION_ATTRIBUTE } from '../core/table/reads.ts';
import type { Component } from './api/component.ts';
import type { PlayerOptions } from './api/options.ts';
import { byName } from './calls.ts';

/** The user's code, ready for look-up. */
export interface Handlers extends Omit<PlayerOptions, 'components'> {
  readonly components: ReadonlyMap<string, Component>;
}

export function handlersFrom(options: PlayerOptions): Handlers {
  if (!options.components?.length && !options.onMessage && !options.onConversationEnded) {
    throw new SettingsError('A player needs components or onMessage. Without either, every message would fail.');
  }
  return { ...options, components: byName(options.components) };
}

export const versionAttributeOf = ({ versionAttribute }: Handlers): string =>
  versionAttribute ?? DEFAULT_VERSION_ATTRIBUTE;
