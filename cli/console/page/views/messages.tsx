import { describeError } from '../../../../shared/operator/browser.ts';
import type { ListedMessage, Seen } from '../../../../shared/operator/index.ts';
import { figure } from '../../../words.ts';
import { Ago, Badge, Button } from '../parts/basics.tsx';
import { CommandButtons } from '../parts/command-buttons.tsx';
import { Total } from '../parts/counts.tsx';
import { Link } from '../parts/link.tsx';
import { NoFailures } from '../parts/no-failures.tsx';
import { EmptyPage, Pager } from '../parts/pager.tsx';
import { ReadAt, ReadingBodies } from '../parts/search.tsx';
import { Loaded } from '../parts/states.tsx';
import { useMayCommand, useQuery } from '../queries.ts';
import { type AppRoute, filterOf, readsBodies, repeatOf } from '../route.ts';
import { stored } from '../stored.ts';
import { KINDS } from '../words.ts';

export function Messages({ route }: { route: AppRoute }) {
  const { app: application, cursor, sort, status, queue } = route;
  const filter = filterOf(route);
  const query = useQuery('list', { application, filter, cursor, oldestFirst: sort === 'oldest' }, repeatOf(route));
  // Each is kept as it was when it was ticked, since its row may change or vanish afterwards.
  const selection = stored<readonly Seen[]>('selection', application, filter);
  const selected = selection.useValue() ?? [];
  const clear = () => selection.set(undefined);
  const selectable = useMayCommand() && status !== 'compensated';
  const scheduled = status === 'scheduled';
  const isSelected = (message: Seen) => selected.some(({ id }) => id === message.id);
  const select = (messages: readonly Seen[], on: boolean) =>
    selection.set([
      ...selected.filter((one) => !messages.some(({ id }) => id === one.id)),
      ...(on ? messages.map(({ id, revision }) => ({ id, revision })) : []),
    ]);
  // With no status and no queue, the list also shows retrying and paused messages, but a command takes only dead ones.
  const all = status === undefined && queue === undefined ? 'all dead' : 'all';

  return (
    <Loaded
      query={query}
      doing={readsBodies(route) ? <ReadingBodies application={route.app} filter={route} /> : 'Finding the messages'}
    >
      {(page) => {
        const { entries } = page;
        if (entries.length === 0)
          return cursor ? <EmptyPage route={route} /> : <NoFailures route={route} stale={query.stale} />;
        return (
          <>
            {selectable && selected.length > 0 && (
              <div class="bar selection">
                <span>
                  <b>{figure(selected.length)} selected</b>{' '}
                  <Button variant="quiet" onClick={clear}>
                    Clear
                  </Button>
                </span>
                <CommandButtons
                  application={application}
                  selection={{ ids: selected }}
                  what="selected"
                  scheduled={scheduled}
                  variant="primary"
                  onCommandSent={clear}
                />
              </div>
            )}
            {selectable && selected.length === 0 && (
              <div class="bar">
                <span class="muted">Select some, or act on every page of this list.</span>
                <CommandButtons
                  application={application}
                  selection={{ filter }}
                  what={all}
                  scheduled={scheduled}
                  noKeys
                />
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
                        checked={entries.every(isSelected)}
                        onChange={(event) => select(entries, event.currentTarget.checked)}
                      />
                    </th>
                  )}
                  <th class="main">Message</th>
                  {status === 'discarded' ? (
                    <>
                      <th>Discarded by</th>
                      <th>Discarded</th>
                    </>
                  ) : (
                    <>
                      <th>Status</th>
                      <th>Attempts</th>
                    </>
                  )}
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
            <Pager route={route} page={page} total={<Total route={route} />}>
              {readsBodies(route) && <ReadAt did="Searched" again="Search again" query={query} />}
            </Pager>
          </>
        );
      }}
    </Loaded>
  );
}

function Cells({ route, message }: { route: AppRoute; message: ListedMessage }) {
  const { id, component, conversation, error, status, kind, queue, attempts, sentAt, dueAt, discarded } = message;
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
        {discarded && <small class="reason">Reason: {discarded.reason}</small>}
        <small>{error ? describeError(error) : 'No attempt has failed.'}</small>
      </td>
      {route.status === 'discarded' ? (
        <>
          <td data-label="By">{discarded?.by}</td>
          <td data-label="Discarded">
            <Ago at={discarded?.at ?? message.lastAt} />
          </td>
        </>
      ) : (
        <>
          {' '}
          <td>
            <Badge status={status} /> {kind ? KINDS[kind].name : queue}
            {status === 'scheduled' && dueAt !== undefined && <Ago at={dueAt} due />}
          </td>
          <td data-label="Attempts">{attempts}</td>
        </>
      )}
      <td data-label="Sent">
        <Ago at={sentAt} />
      </td>
    </>
  );
}
