import { useEffect, useRef } from 'preact/hooks';
import { DAY, HOUR, MINUTE, queueName } from '../../../../shared/operator/browser.ts';
import { type AppRoute, go, isFiltered, type Route, routeFrom } from '../route.ts';
import { fullTime, KINDS, keysOf, STATUSES } from '../words.ts';
import { Icon } from './icon.tsx';
import { Link } from './link.tsx';

const TYPING_MS = 250;

const PERIODS = { '15 minutes': 15 * MINUTE, hour: HOUR, day: DAY, week: 7 * DAY };

export function Filters({ route }: { route: AppRoute }) {
  const { app, view, queue, sentAfter, sentBefore } = route;
  // A cursor belongs to the filter that it came from.
  const changed = (change: Route): Route => ({ ...route, cursor: undefined, ...change });
  const chips: [keyof Route, string, string | undefined][] = [
    ['queue', 'Queue', queue === undefined ? undefined : queueName(app, queue)],
    ['cause', 'Cause', route.cause],
    ['component', 'Component', route.component],
    ['conversation', 'Conversation', route.conversation],
    ['error', 'Error', route.error],
    ['sentAfter', 'Sent after', sentAfter === undefined ? undefined : fullTime(sentAfter)],
    ['sentBefore', 'Sent before', sentBefore === undefined ? undefined : fullTime(sentBefore)],
  ];

  return (
    <search class="filters">
      <Search value={route.search ?? ''} onSearch={(search) => go(changed({ search }), 'replaceState')} />
      <Choice
        label="Status"
        value={route.status}
        none="Dead and retrying"
        options={Object.entries(STATUSES)}
        onChoose={(status) => go(changed({ status: routeFrom({ status }).status, queue: undefined }))}
      />
      <Choice
        label="Kind of death"
        value={route.kind}
        none="Any kind"
        options={keysOf(KINDS).map((kind) => [kind, KINDS[kind].name])}
        onChoose={(kind) => go(changed({ kind: routeFrom({ kind }).kind }))}
      />
      <Choice
        label="Sent"
        value={undefined}
        none={sentAfter === undefined ? 'Sent at any time' : 'Sent since…'}
        options={Object.entries(PERIODS).map(([name, ms]) => [String(ms), `In the last ${name}`])}
        onChoose={(ms) => go(changed({ sentAfter: ms ? Date.now() - Number(ms) : undefined }))}
      />
      {isFiltered(route) && (
        <div class="chips">
          {chips.map(
            ([name, label, value]) =>
              value !== undefined && (
                <Link key={name} class="chip" to={changed({ [name]: undefined })} title="Remove this filter">
                  {label}: <b>{value}</b> <Icon name="cross" />
                </Link>
              ),
          )}
          <Link to={{ app, view }}>Clear filters</Link>
        </div>
      )}
    </search>
  );
}

function Search({ value, onSearch }: { value: string; onSearch(text: string | undefined): void }) {
  const input = useRef<HTMLInputElement>(null);
  const latest = useRef({ onSearch, timer: 0 }).current;
  latest.onSearch = onSearch;
  useEffect(() => () => clearTimeout(latest.timer), []);
  // Copy the search from the address, as after Back, unless the address is only lagging behind the typing.
  useEffect(() => {
    if (input.current && latest.timer === 0 && input.current.value.trim() !== value) input.current.value = value;
  }, [value]);

  function typed() {
    clearTimeout(latest.timer);
    latest.timer = window.setTimeout(() => {
      latest.timer = 0;
      latest.onSearch(input.current?.value.trim() || undefined);
    }, TYPING_MS);
  }
  return (
    <label class="search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label="Search"
        aria-keyshortcuts="/"
        placeholder="Search ids, names and errors"
        onInput={typed}
      />
    </label>
  );
}

interface ChoiceProps {
  label: string;
  value: string | undefined;
  none: string;
  options: [string, string][];
  onChoose(value: string): void;
}

const Choice = ({ label, value = '', none, options, onChoose }: ChoiceProps) => (
  <select aria-label={label} value={value} onChange={(event) => onChoose(event.currentTarget.value)}>
    <option value="">{none}</option>
    {options.map(([key, text]) => (
      <option key={key} value={key}>
        {text}
      </option>
    ))}
  </select>
);
