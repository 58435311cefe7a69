// The address holds all that is on screen. Ids go in its query, since an id such as ".." would not survive a path.
import { RETRY_QUEUES } from '../../../shared/operator/browser.ts';
import type { MessageFilter } from '../../../shared/operator/index.ts';
import { atom } from './atom.ts';
import { KINDS, keysOf, STATUSES } from './words.ts';

export interface Route extends Omit<MessageFilter, 'status' | 'where'> {
  readonly where?: readonly string[] | undefined;
  readonly app?: string | undefined;
  readonly view?: 'messages' | 'conversations' | undefined;
  readonly message?: string | undefined;
  readonly handle?: string | undefined;
  readonly status?: keyof typeof STATUSES | undefined;
  readonly conversationStatus?: 'ended' | undefined;
  readonly sort?: 'oldest' | undefined;
  readonly cursor?: string | undefined;
}

export type AppRoute = Route & { readonly app: string };

export function routeFrom(query: string | Record<string, string>): Route {
  const params = new URLSearchParams(query);
  const text = (name: keyof Route) => params.get(name) || undefined;
  const time = (name: keyof Route) => (/^\d{1,15}$/.test(text(name) ?? '') ? Number(text(name)) : undefined);
  const oneOf = <const T>(name: keyof Route, known: readonly T[]) => known.find((one) => String(one) === text(name));
  return {
    app: text('app'),
    view: oneOf('view', ['messages', 'conversations']),
    message: text('message'),
    handle: text('handle'),
    status: oneOf('status', keysOf(STATUSES)),
    queue: oneOf('queue', ['input', ...RETRY_QUEUES, 'dead']),
    kind: oneOf('kind', keysOf(KINDS)),
    component: text('component'),
    conversation: text('conversation'),
    error: text('error'),
    search: text('search'),
    where: params.has('where') ? params.getAll('where') : undefined,
    body: text('body'),
    cause: text('cause'),
    sentAfter: time('sentAfter'),
    sentBefore: time('sentBefore'),
    conversationStatus: oneOf('conversationStatus', ['ended']),
    sort: oneOf('sort', ['oldest']),
    cursor: text('cursor'),
  };
}

export function filterOf(route: Route) {
  const { status, queue, kind, component, conversation, error, search, where, body, cause, sentAfter, sentBefore } =
    route;
  return { status, queue, kind, component, conversation, error, search, where, body, cause, sentAfter, sentBefore };
}

export const isFiltered = (route: Route): boolean => Object.values(filterOf(route)).some((one) => one !== undefined);

export const readsBodies = ({ where, body }: MessageFilter): boolean => where !== undefined || body !== undefined;

/** Reading every body costs money, so such a list is not polled. */
export const repeatOf = (route: Route) => (readsBodies(route) ? 'after-commands' : 3000);

export function hrefOf(route: Route): string {
  const given = Object.entries(route).flatMap(([name, value]) =>
    [value ?? []].flat().map((one) => [name, String(one)]),
  );
  return given.length > 0 ? `/?${new URLSearchParams(given)}` : '/';
}

const current = atom(routeFrom(location.search));
addEventListener('popstate', () => current.set(routeFrom(location.search)));

export const useRoute = current.useValue;

export function go(route: Route, how: 'pushState' | 'replaceState' = 'pushState'): void {
  history[how](null, '', hrefOf(route));
  current.set(routeFrom(location.search));
}
