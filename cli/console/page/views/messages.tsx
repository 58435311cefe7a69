import { useState } from 'preact/hooks';
import type { ListedMessage, Seen } from '../../../../shared/operator/index.ts';
import { CommandButtons } from '../parts/command-buttons.tsx';
import { Link } from '../parts/link.tsx';
import { NoFailures, Pager } from '../parts/list.tsx';
import { Ago, Badge, Button } from '../parts/small.tsx';
import { Loaded } from '../parts/states.tsx';
import { useMayCommand, useQuery } from '../queries.ts';
import { type AppRoute, filterOf } from '../route.ts';
import { figure, KINDS } from '../words.ts';

export function Messages({ route }: { route: AppRoute }) {
  const { app: application, cursor, sort, status, queue } = route;
  const filter = filterOf(route);
  const query = useQuery('list', { application, filter, cursor, oldestFirst: sort === 'oldest' }, 3000);
  // Each is kept as it was when it was ticked, since its row may change or vanish afterwards.
  const [selected, setSelected] = useState<readonly Seen[]>([]);
  const selectable = useMayCommand() && status !== 'compensated';
  const isSelected = (message: Seen) => selected.some(({ id }) => id === message.id);
  const select = (messages: readonly Seen[], on: boolean) =>
    setSelected((before) => [
      ...before.filter((one) => !messages.some(({ id }) => id === one.id)),
      ...(on ? messages.map(({ id, revision }) => ({ id, revision })) : []),
    ]);
  // With no status and no queue, the list also shows retrying messages, but a command takes only dead ones.
  const all = status === undefined && queue === undefined ? 'all dead' : 'all';

  return (
    <Loaded query={query} doing="Finding the messages">
      {({ entries, cursor: next }) => {
        if (entries.length === 0 && !cursor) return <NoFailures route={route} />;
        return (
          <>
            {selectable && selected.length > 0 && (
              <div class="bar selection">
                <span>
                  <b>{figure(selected.length)} selected</b>{' '}
                  <Button variant="quiet" onClick={() => setSelected([])}>
                    Clear
                  </Button>
                </span>
                <CommandButtons
                  application={application}
                  selection={{ ids: selected }}
                  what="selected"
                  variant="primary"
                  onCommandSent={() => setSelected([])}
                />
              </div>
            )}
            {selectable && selected.length === 0 && (
              <div class="bar">
                <span class="muted">Select some, or act on every page of this list.</span>
                <CommandButtons application={application} selection={{ filter }} what={all} noKeys />
              </div>
            )}
            <table class="rows">
              <thead>
                <tr>
                  {selectable && (
                    <th class="pick">
                      <input
                        type="checkbox"
                        aria-label="Select this page"
                        checked={entries.length > 0 && entries.every(isSelected)}
                        onChange={(event) => select(entries, event.currentTarget.checked)}
                      />
                    </th>
                  )}
                  <th class="main">Message</th>
                  <th>Status</th>
                  <th>Attempts</th>
                  <th aria-sort={sort ? 'ascending' : 'descending'}>
                    <Link to={{ ...route, cursor: undefined, sort: sort ? undefined : 'oldest' }}>
                      Sent {sort ? '↑' : '↓'}
                    </Link>
                  </th>
                </tr>
              </thead>
              <tbody>
                {entries.map((message) => (
                  <tr key={message.id} data-row>
                    {selectable && (
                      <td class="pick">
                        <input
                          type="checkbox"
                          aria-label={`Select ${message.id}`}
                          aria-keyshortcuts="x"
                          checked={isSelected(message)}
                          onChange={(event) => select([message], event.currentTarget.checked)}
                        />
                      </td>
                    )}
                    <Cells route={route} message={message} />
                  </tr>
                ))}
              </tbody>
            </table>
            <Pager route={route} next={next} />
          </>
        );
      }}
    </Loaded>
  );
}

function Cells({ route, message }: { route: AppRoute; message: ListedMessage }) {
  const { id, component, conversation, error, status, kind, queue, attempts, sentAt } = message;
  return (
    <>
      <td class="main">
        <Link class="mono" to={{ app: route.app, message: id }}>
          {id}
        </Link>
        {component && (
          <Link class="tag" to={{ ...route, cursor: undefined, component }} title="Only this component">
            {component}
          </Link>
        )}
        {conversation && (
          <Link class="tag" to={{ app: route.app, handle: conversation }} title="Its conversation">
            {conversation}
          </Link>
        )}
        <small>{error ? `${error.name}: ${error.message}` : 'No attempt has failed.'}</small>
      </td>
      <td>
        <Badge status={status} /> {kind ? KINDS[kind].name : queue}
      </td>
      <td data-label="Attempts">{attempts}</td>
      <td data-label="Sent">
        <Ago at={sentAt} />
      </td>
    </>
  );
}
