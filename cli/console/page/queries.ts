import { QueryClient, QueryObserver } from '@tanstack/query-core';
import pLimit from 'p-limit';
import { useLayoutEffect, useMemo } from 'preact/hooks';
import { type ApiError, type CommandName, call, type InputOf, type QueryName, type ResultOf } from './api.ts';
import { useRedraw } from './atom.ts';
import { useRoute } from './route.ts';
import { useStaleness, watched, watchForStaleness } from './staleness.ts';

// Loopback works while the browser thinks that it is offline.
const client = new QueryClient({ defaultOptions: { queries: { retry: false, networkMode: 'always' } } });
client.mount();
watchForStaleness(client.getQueryCache());

/** A browser has six connections to a server. The overview's slow queries must not take them all. */
const fewAtOnce = pLimit(2);

export interface Query<Value> {
  /** The last answer. It stays when a later query fails. */
  readonly value: Value | undefined;
  /** When that answer came. */
  readonly at: number;
  readonly error: ApiError | null;
  /** The value may be out of date, so the page must not say that all is well. */
  readonly stale: boolean;
  retry(): void;
}

interface Timed<Value> {
  readonly value: Value;
  readonly tookMs: number;
}

/** These may read every failed message, which costs money. With a factor of 10, one that took 3 s waits 30 s. */
const COST_FACTORS: Partial<Record<QueryName, number>> = {
  groups: 10,
  topCause: 10,
  list: 10,
  listConversations: 10,
  countConversations: 10,
  outcomes: 2,
};
const LIVE_MS = 2000;

/** Milliseconds between reads while the tab is visible, or when else a query is repeated. */
type Repeat = number | 'after-commands' | 'once';

/** Runs a query now, and repeats it. */
export function useQuery<Name extends QueryName>(
  name: Name,
  input: InputOf<Name>,
  every: Repeat = LIVE_MS,
): Query<ResultOf<Name>> {
  const observer = useMemo(() => observe(name, input, every), [name, JSON.stringify(input), every]);
  const redraw = useRedraw();
  useLayoutEffect(() => observer.subscribe(redraw), [observer]);
  const { data, dataUpdatedAt, error, isFetching, errorUpdateCount } = observer.getCurrentResult();
  // A query that has never succeeded forgets its error while it tries again, which would make the page flicker.
  const last = useMemo<{ error: ApiError | null }>(() => ({ error: null }), [observer]);
  if (error || !isFetching || errorUpdateCount === 0) last.error = error;
  const stale = useStaleness()?.general === true || last.error !== null;
  return { value: data?.value, at: dataUpdatedAt, error: last.error, stale, retry: () => void observer.refetch() };
}

function observe<Name extends QueryName>(name: Name, input: InputOf<Name>, every: Repeat) {
  const intervalOf = (ms: number) => (query: { state: { data?: Timed<unknown> } }) =>
    Math.max(ms, (COST_FACTORS[name] ?? 0) * (query.state.data?.tookMs ?? 0));
  return new QueryObserver<Timed<ResultOf<Name>>, ApiError>(client, {
    queryKey: [name, input, every === 'once'],
    async queryFn({ signal }) {
      const startedAt = performance.now();
      const ask = () => watched(name, call(name, input, signal));
      const value = await (name === 'topCause' ? fewAtOnce(ask) : ask());
      return { value, tookMs: performance.now() - startedAt };
    },
    ...(every === 'once'
      ? { staleTime: 'static', gcTime: 0 }
      : every === 'after-commands'
        ? { staleTime: Number.POSITIVE_INFINITY, gcTime: 0 }
        : { staleTime: intervalOf(0), refetchInterval: intervalOf(every) }),
  });
}

/** Repeats every query that is on screen. */
export const refresh = (): void => void client.invalidateQueries();

export async function sendCommand<Name extends CommandName>(name: Name, input: InputOf<Name>): Promise<ResultOf<Name>> {
  try {
    return await call(name, input);
  } finally {
    refresh();
  }
}

export const useStatus = (application: string, every?: number) => useQuery('status', { application }, every);

export const useSession = () => useQuery('session', {});

/** Whether commands are allowed on the open application. It is undefined until that is known. */
export function usePermission(): boolean | undefined {
  const readOnly = useSession().value?.readOnly;
  const { value, error } = useQuery('mayCommand', { application: useRoute().app ?? '' }, 60_000);
  // If AWS gave no answer, the buttons stay, and a command reports its own fault.
  return value ?? (error ? readOnly === false : undefined);
}

/** Only hides the buttons. It is the server or AWS that refuses. */
export const useMayCommand = (): boolean => usePermission() === true;
