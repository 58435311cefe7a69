import type { ConversationSummary } from '../../../../shared/operator/index.ts';
import { figure } from '../../../words.ts';
import { call } from '../api.ts';
import { Ago, Badge, Notice } from '../parts/basics.tsx';
import { Link } from '../parts/link.tsx';
import { EmptyPage, Pager } from '../parts/pager.tsx';
import { openIfFound, Search } from '../parts/search.tsx';
import { AllClear, Empty, Loaded } from '../parts/states.tsx';
import { useQuery, useStatus } from '../queries.ts';
import { type AppRoute, go } from '../route.ts';

const listOf = ({ app, conversationStatus, search }: AppRoute) =>
  ({ application: app, status: conversationStatus ?? 'held', search }) as const;

export function Conversations({ route }: { route: AppRoute }) {
  const { app, view, cursor, conversationStatus, search } = route;
  const query = useQuery('listConversations', { ...listOf(route), cursor }, 3000);
  const isOff = useStatus(app).value?.on === false;
  const open = (handle: string) =>
    openIfFound(call('showConversation', { application: app, handle, limit: 0 }), { app, handle });
  return (
    <>
      <search class="filters">
        <Search
          value={search}
          placeholder="Search handles and reasons, or open any handle with Enter"
          onSearch={(search) => go({ ...route, cursor: undefined, search }, 'replaceState')}
          onEnter={open}
        />
        <span class="segments">
          <Link to={{ app, view, search }} aria-current={!conversationStatus}>
            Held
          </Link>
          <Link to={{ app, view, search, conversationStatus: 'ended' }} aria-current={!!conversationStatus}>
            Ended
          </Link>
        </span>
        {isOff && !conversationStatus && (
          <Notice tone="warn">
            The queue is off. A conversation that you have fixed or ended stays here until it is turned on.
          </Notice>
        )}
      </search>
      <Loaded query={query} doing="Finding the conversations">
        {(page) =>
          page.entries.length === 0 ? (
            <None route={route} stale={query.stale} />
          ) : (
            <>
              <table class="rows">
                <thead>
                  <tr>
                    <th class="main">Conversation</th>
                    {conversationStatus ? (
                      <>
                        <th>Error code</th>
                        <th>Ended by</th>
                      </>
                    ) : (
                      <th>Unfinished messages</th>
                    )}
                    <th>{conversationStatus ? 'Ended' : 'Held'}</th>
                  </tr>
                </thead>
                <tbody>
                  {page.entries.map((entry) => (
                    <Row key={entry.handle} route={route} conversation={entry} isOff={isOff} />
                  ))}
                </tbody>
              </table>
              <Pager route={route} page={page} total={<Total route={route} />} />
            </>
          )
        }
      </Loaded>
    </>
  );
}

function Total({ route }: { route: AppRoute }) {
  const count = useQuery('countConversations', listOf(route), 15_000).value;
  return <>{count === undefined ? '…' : figure(count)}</>;
}

function None({ route, stale }: { route: AppRoute; stale: boolean }) {
  const { cursor, search, conversationStatus } = route;
  if (cursor) return <EmptyPage route={route} />;
  const hint = <p>One that is simply open is in no list. Type its whole handle, and press Enter.</p>;
  return search ? (
    <Empty title={`No ${conversationStatus ?? 'held'} conversation matches`} icon="search">
      {hint}
    </Empty>
  ) : (
    <AllClear title={conversationStatus ? 'No conversation has ended lately' : 'No conversation is held'} stale={stale}>
      {hint}
    </AllClear>
  );
}

function Row({ route, conversation, isOff }: { route: AppRoute; conversation: ConversationSummary; isOff: boolean }) {
  const { handle, length, since, ended } = conversation;
  const isEndedList = route.conversationStatus !== undefined;
  return (
    <tr data-row>
      <td class="main">
        <Link class="mono" to={{ app: route.app, handle }}>
          {handle}
        </Link>
        {ended && isEndedList && (
          <small title={ended.error?.description}>{ended.error?.description ?? 'With no error.'}</small>
        )}
        {ended && !isEndedList && (
          <small>
            <Badge status="ended" /> by {ended.by}. The rest of its messages{' '}
            {isOff ? 'wait for the queue, and are then discarded' : 'are being discarded'}.
          </small>
        )}
      </td>
      {isEndedList ? (
        <>
          <td data-label={ended?.error && 'Error'}>{ended?.error?.code}</td>
          <td data-label="By">{ended?.by}</td>
        </>
      ) : (
        <td data-label="Unfinished">{figure(length)}</td>
      )}
      <td>
        <Ago at={since} />
      </td>
    </tr>
  );
}
