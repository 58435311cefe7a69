import { useEffect, useRef } from 'preact/hooks';
import { OpenDialog } from '../dialogs/dialog.tsx';
import { StaleNotice } from '../parts/errors.tsx';
import { JobTray } from '../parts/jobs.tsx';
import { Failure } from '../parts/states.tsx';
import { useSession } from '../queries.ts';
import { type Route, useRoute } from '../route.ts';
import { Application } from './application.tsx';
import { Conversation } from './conversation.tsx';
import { Message } from './message.tsx';
import { Overview } from './overview.tsx';
import { Sidebar } from './sidebar.tsx';

export function Shell() {
  const route = useRoute();
  const { value: session, error, retry } = useSession();
  const main = useRef<HTMLElement>(null);
  const { app, message, handle, cursor } = route;
  const title = [message ?? handle, app, 'sqs-antidote'].filter(Boolean).join(' · ');
  // A change of view loads no new page, so do here what the browser would have done.
  useEffect(() => {
    document.title = title;
    main.current?.focus({ preventScroll: true });
    main.current?.parentElement?.scrollTo(0, 0);
  }, [title, cursor]);

  if (error && (!session || error.code === 'token')) {
    return (
      <main class="alone">
        <Failure error={error} retry={retry} />
      </main>
    );
  }
  return (
    <div class="shell">
      <button type="button" class="button skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <Sidebar app={app} />
      {/* Only the middle scrolls, so the notice and the commands stay in view and cover nothing. */}
      <div class="work">
        <StaleNotice />
        <div class="scroller">
          <main ref={main} tabIndex={-1}>
            <View key={title} route={route} />
          </main>
        </div>
        <JobTray />
      </div>
      <OpenDialog />
    </div>
  );
}

function View({ route }: { route: Route }) {
  const { app, message, handle } = route;
  if (app === undefined) return <Overview />;
  if (message !== undefined) return <Message application={app} id={message} />;
  if (handle !== undefined) return <Conversation application={app} handle={handle} />;
  return <Application route={{ ...route, app }} />;
}
