import { useEffect, useRef } from 'preact/hooks';
import type { MessageFilter } from '../../../../shared/operator/index.ts';
import { counted, figure } from '../../../words.ts';
import { call } from '../api.ts';
import { type Query, useQuery } from '../queries.ts';
import { go } from '../route.ts';
import { Ago, Badge, Button } from './basics.tsx';
import { Icon } from './icon.tsx';
import { Link } from './link.tsx';

const TYPING_MS = 250;

interface SearchProps {
  value: string | undefined;
  placeholder: string;
  onSearch(text: string | undefined): void;
  onEnter(text: string): void;
}

/** Searches as the user types. */
export function Search({ value = '', placeholder, onSearch, onEnter }: SearchProps) {
  const input = useRef<HTMLInputElement>(null);
  const latest = useRef({ onSearch, timer: 0 }).current;
  latest.onSearch = onSearch;
  useEffect(() => () => clearTimeout(latest.timer), []);
  // Copy the search from the address, as after Back, unless the address is only lagging behind the typing.
  useEffect(() => {
    if (input.current && latest.timer === 0 && input.current.value.trim() !== value) input.current.value = value;
  }, [value]);

  const text = () => input.current?.value.trim() || undefined;
  function search() {
    clearTimeout(latest.timer);
    latest.timer = 0;
    latest.onSearch(text());
  }
  function typed() {
    clearTimeout(latest.timer);
    latest.timer = window.setTimeout(search, TYPING_MS);
  }
  function entered(event: Event) {
    event.preventDefault();
    const wanted = text();
    search();
    if (wanted) onEnter(wanted);
  }
  return (
    <form class="search" onSubmit={entered}>
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label="Search"
        aria-keyshortcuts="/"
        placeholder={placeholder}
        onInput={typed}
      />
    </form>
  );
}

/** Goes to what a look-up finds, unless the user has moved on meanwhile. The list below reports any failure. */
export async function openIfFound(found: Promise<unknown>, route: Parameters<typeof go>[0]): Promise<void> {
  const from = location.href;
  if ((await found.catch(() => null)) && location.href === from) go(route);
}

export const openMessage = (app: string, id: string): Promise<void> =>
  openIfFound(call('lookUp', { application: app, id }), { app, message: id });

/** It is offered and not opened, since one id may be the start of the one that is being typed. */
export function ExactMatch({ app, id }: { app: string; id: string }) {
  const found = useQuery('lookUp', { application: app, id }, 5000).value;
  if (!found) return null;
  return (
    <p class="exact">
      <Link class="mono" to={{ app, message: id }}>
        {id}
      </Link>{' '}
      <Badge status={found.status} /> <span class="muted">has exactly this id. Enter opens it.</span>
    </p>
  );
}

/** A search that reads every body starts only on Enter, and then becomes a chip. */
export const BodySearch = ({
  onEnter,
  ...input
}: {
  'aria-label': string;
  placeholder: string;
  onEnter(text: string): void;
}) => (
  <form
    class="search"
    onSubmit={(event) => {
      event.preventDefault();
      onEnter(String(new FormData(event.currentTarget).get('text')));
      event.currentTarget.reset();
    }}
  >
    <Icon name="search" />
    <input {...input} type="text" name="text" required autocomplete="off" />
  </form>
);

export function ReadingBodies({ application, filter }: { application: string; filter: MessageFilter }) {
  const { where, body } = filter;
  const progress = useQuery('searchProgress', { application, filter: { where, body } }, 400).value;
  return (
    <>
      Reading the bodies{progress && `: ${counted(progress.read, 'message')} read, ${figure(progress.matched)} found`}
    </>
  );
}

/** For a list that does not keep itself up to date. */
export const ReadAt = ({ did, again, query }: { did: string; again: string; query: Query<unknown> }) => (
  <span class="muted">
    {did} <Ago at={query.at} /> <Button variant="quiet" icon="replay" label={again} onClick={query.retry} />
  </span>
);
