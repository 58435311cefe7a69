import { Icon } from '../parts/icon.tsx';
import { Link } from '../parts/link.tsx';
import { Pager } from '../parts/list.tsx';
import { Ago } from '../parts/small.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { useQuery } from '../queries.ts';
import { type AppRoute, go } from '../route.ts';
import { figure } from '../words.ts';

export function Conversations({ route }: { route: AppRoute }) {
  const { app, view, cursor, conversationStatus } = route;
  const query = useQuery('listConversations', { application: app, status: conversationStatus ?? 'held', cursor }, 3000);
  return (
    <>
      <form
        class="filters"
        onSubmit={(event) => {
          event.preventDefault();
          go({ app, handle: String(new FormData(event.currentTarget).get('handle')).trim() });
        }}
      >
        <label class="search">
          <Icon name="search" />
          <input
            type="search"
            name="handle"
            required
            aria-label="Handle"
            aria-keyshortcuts="/"
            placeholder="Type any conversation's handle, and press Enter"
          />
        </label>
        <span class="segments">
          <Link to={{ app, view }} aria-current={!conversationStatus}>
            Held
          </Link>
          <Link to={{ app, view, conversationStatus: 'ended' }} aria-current={!!conversationStatus}>
            Ended
          </Link>
        </span>
      </form>
      <Loaded query={query} doing="Finding the conversations">
        {({ entries, cursor: next }) =>
          entries.length === 0 && !cursor ? (
            <Empty
              title={conversationStatus ? 'No conversation has ended lately' : 'No conversation is held'}
              icon="check"
              tone="good"
            >
              <p>One that is simply open can be found by its handle.</p>
            </Empty>
          ) : (
            <>
              <table class="rows">
                <thead>
                  <tr>
                    <th class="main">Conversation</th>
                    <th>Unfinished messages</th>
                    <th>{conversationStatus ? 'Ended' : 'Held'}</th>
                  </tr>
                </thead>
                <tbody>
                  {entries.map(({ handle, length, since }) => (
                    <tr key={handle} data-row>
                      <td class="main">
                        <Link class="mono" to={{ app, handle }}>
                          {handle}
                        </Link>
                      </td>
                      <td data-label="Unfinished">{figure(length)}</td>
                      <td>
                        <Ago at={since} />
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
              <Pager route={route} next={next} />
            </>
          )
        }
      </Loaded>
    </>
  );
}
