import type { ComponentChildren } from 'preact';
import { DAY, HOUR, MINUTE, queueName } from '../../../../shared/operator/browser.ts';
import { type AppRoute, go, isFiltered, type Route, routeFrom } from '../route.ts';
import { fullTime, KINDS, keysOf, STATUSES } from '../words.ts';
import { CauseName } from './counts.tsx';
import { Icon } from './icon.tsx';
import { Link } from './link.tsx';
import { BodySearch, ExactMatch, openMessage, Search } from './search.tsx';

const PERIODS = { '15 minutes': 15 * MINUTE, hour: HOUR, day: DAY, week: 7 * DAY };

export function Filters({ route }: { route: AppRoute }) {
  const { app, view, queue, sentAfter, sentBefore } = route;
  // A cursor belongs to the filter that it came from.
  const changed = (change: Route): Route => ({ ...route, cursor: undefined, ...change });
  const where = route.where ?? [];
  const chip = (name: keyof Route, label: string, value: ComponentChildren) =>
    value === undefined ? [] : [{ label, value, without: { [name]: undefined } }];
  const chips = [
    ...chip('queue', 'Queue', queue === undefined ? undefined : queueName(app, queue)),
    ...chip('cause', 'Cause', route.cause && <CauseName route={route} />),
    ...chip('component', 'Component', route.component),
    ...chip('conversation', 'Conversation', route.conversation),
    ...chip('error', 'Error', route.error),
    ...where.map((value) => ({ label: 'Where', value, without: { where: where.filter((one) => one !== value) } })),
    ...chip('body', 'Body has', route.body),
    ...chip('sentAfter', 'Sent after', sentAfter === undefined ? undefined : fullTime(sentAfter)),
    ...chip('sentBefore', 'Sent before', sentBefore === undefined ? undefined : fullTime(sentBefore)),
  ];

  return (
    <search class="filters">
      <Search
        value={route.search}
        placeholder={
          route.status === 'discarded' ? 'Search ids, errors, who discarded and why' : 'Search ids, names and errors'
        }
        onEnter={(id) => openMessage(app, id)}
        onSearch={(search) => go(changed({ search }), 'replaceState')}
      />
      <Choice
        label="Status"
        value={route.status}
        none="Dead, retrying and paused"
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
      <div class="body-searches">
        <BodySearch
          aria-label="Where"
          placeholder="A field or attribute, like customer.id=42, then Enter"
          onEnter={(condition) => go(changed({ where: [...new Set([...where, condition.trim()])] }))}
        />
        <BodySearch
          aria-label="Text in the body"
          placeholder="Any text in the body, then Enter"
          onEnter={(body) => go(changed({ body }))}
        />
      </div>
      {route.search && <ExactMatch app={app} id={route.search} />}
      {isFiltered(route) && (
        <div class="chips">
          {chips.map(({ label, value, without }, index) => (
            <Link key={`${label}${index}`} class="chip" to={changed(without)} title="Remove this filter">
              {label}: <b>{value}</b> <Icon name="cross" />
            </Link>
          ))}
          <Link to={{ app, view }}>Clear filters</Link>
        </div>
      )}
    </search>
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
