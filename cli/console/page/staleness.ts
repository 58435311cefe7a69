// Decides when what is on screen can no longer be taken as live.
import type { QueryCache } from '@tanstack/query-core';
import { ApiError, type QueryName } from './api.ts';
import { atom } from './atom.ts';

/** With a query every 4 s, a hang shows within 9 s. */
const MAX_WAIT_MS = 4500;
const CHECK_EVERY_MS = 500;

/** These make a few calls at most. Any other may read every failed message, so a long wait says nothing. */
const QUICK: readonly QueryName[] = ['session', 'status', 'statuses', 'show', 'showConversation'];

/** These concern the console or all of AWS. Any other error concerns only the query that met it. */
const GENERAL: readonly ApiError['code'][] = ['gone', 'credentials', 'unreachable'];

const NO_CONSOLE = new ApiError({ code: 'gone', message: 'The console is not answering. Look at its terminal.' });
const NO_AWS = new ApiError({ code: 'unreachable', message: 'AWS is not answering. The console keeps trying.' });

export interface Staleness {
  readonly error: ApiError;
  /** Whether nothing on the page can be trusted. */
  readonly general: boolean;
  /** When the data that could not be refreshed was read. */
  readonly readAt: number;
}

const current = atom<Staleness | undefined>(undefined);
const waits = new Set<{ readonly name: QueryName; readonly since: number }>();

export const useStaleness = current.useValue;

/** Watches a query for as long as it waits for its answer. */
export function watched<Value>(name: QueryName, answer: Promise<Value>): Promise<Value> {
  const wait = { name, since: performance.now() };
  if (QUICK.includes(name)) waits.add(wait);
  return answer.finally(() => waits.delete(wait));
}

export function watchForStaleness(cache: QueryCache): void {
  setInterval(() => {
    const [before, now] = [current.get(), stalenessOf(cache)];
    if (before?.error.message === now?.error.message) return;
    current.set(now && { ...now, readAt: before?.readAt ?? now.readAt });
  }, CHECK_EVERY_MS);
}

function stalenessOf(cache: QueryCache): Staleness | undefined {
  const shown = cache.findAll({ type: 'active' }).filter(({ state }) => state.data !== undefined);
  const overdue = [...waits].filter(({ since }) => performance.now() - since > MAX_WAIT_MS);
  const failures = shown.flatMap(({ queryKey: [name], state: { error, dataUpdatedAt: readAt } }) => {
    const noAnswer = overdue.some((wait) => wait.name === name) && (name === 'session' ? NO_CONSOLE : NO_AWS);
    const cause = error instanceof ApiError ? error : noAnswer;
    return cause ? [{ error: cause, general: GENERAL.includes(cause.code), readAt }] : [];
  });
  // A console that hangs also looks as if AWS did not answer, so the most general cause is the one to name.
  const mostGeneral = GENERAL.flatMap((code) => failures.filter(({ error }) => error.code === code));
  return mostGeneral[0] ?? failures[0];
}
