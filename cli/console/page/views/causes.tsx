import { useState } from 'preact/hooks';
import type { Group } from '../../../../shared/operator/index.ts';
import { counted, figure } from '../../../words.ts';
import { Ago, Button, Pattern } from '../parts/basics.tsx';
import { CommandButtons } from '../parts/command-buttons.tsx';
import { Link } from '../parts/link.tsx';
import { NoFailures } from '../parts/no-failures.tsx';
import { ReadAt, ReadingBodies } from '../parts/search.tsx';
import { Loaded } from '../parts/states.tsx';
import { useQuery, useStatus } from '../queries.ts';
import { type AppRoute, filterOf, readsBodies, repeatOf } from '../route.ts';

const AT_A_TIME = 50;

export function Causes({ route }: { route: AppRoute }) {
  const query = useQuery('groups', { application: route.app, filter: filterOf(route) }, repeatOf(route));
  const [shown, setShown] = useState(AT_A_TIME);
  return (
    <Loaded
      query={query}
      doing={
        readsBodies(route) ? <ReadingBodies application={route.app} filter={route} /> : 'Grouping the failures by cause'
      }
    >
      {({ groups, total, ungrouped }) =>
        total === 0 ? (
          <NoFailures route={route} stale={query.stale} />
        ) : (
          <>
            <table class="rows causes">
              <thead>
                <tr>
                  <th class="count">Count</th>
                  <th class="main">Cause</th>
                  <th>First seen</th>
                  <th>Last seen</th>
                  <td />
                </tr>
              </thead>
              <tbody>
                {groups.slice(0, shown).map((group) => (
                  <Row key={group.key} route={route} group={group} total={total} />
                ))}
              </tbody>
            </table>
            <div class="bar">
              <span class="muted">
                {counted(total, 'message')} with {counted(groups.length, 'cause')}
                {ungrouped > 0 &&
                  `, of which ${figure(ungrouped)} have other causes and are listed only under Messages`}
              </span>
              {groups.length > shown && <Button onClick={() => setShown(shown + AT_A_TIME)}>Show more causes</Button>}
              <ReadAt did="Counted" again="Count again" query={query} />
            </div>
          </>
        )
      }
    </Loaded>
  );
}

function Row({ route, group, total }: { route: AppRoute; group: Group; total: number }) {
  const { key, count, dead, component, error, filter } = group;
  const hasPaused = useStatus(route.app, 60_000).value?.circuits.some(({ paused }) => paused > 0);
  const tally = [
    dead > 0 && `${figure(dead)} dead`,
    !route.status &&
      count > dead &&
      `${figure(count - dead)} ${route.conversation || hasPaused ? 'unfinished' : 'retrying'}`,
  ];
  return (
    <tr data-row>
      <td class="count">
        <b>{figure(count)}</b>
        <progress class={dead > 0 ? 'bad' : 'warn'} max={total} value={count} aria-label="Share of all" />
      </td>
      <td class="main">
        <Link to={{ ...route, view: 'messages', cause: key }}>
          <Pattern text={error} />
        </Link>
        <small>{[component, ...tally].filter(Boolean).join(' · ')}</small>
      </td>
      <td data-label="First seen">
        <Ago at={group.firstSeenAt} />
      </td>
      <td data-label="Last seen">
        <Ago at={group.lastSeenAt} />
      </td>
      <td class="tools">
        {route.status !== 'compensated' && (
          <CommandButtons application={route.app} selection={{ filter }} variant="quiet" />
        )}
      </td>
    </tr>
  );
}
