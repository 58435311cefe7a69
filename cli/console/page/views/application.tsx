import type { Status } from '../../../../shared/operator/index.ts';
import { openDialog } from '../dialogs/dialog.tsx';
import { TurnOffDialog, TurnOnDialog } from '../dialogs/queue.tsx';
import { Filters } from '../parts/filters.tsx';
import { healthOf } from '../parts/health.ts';
import { Icon } from '../parts/icon.tsx';
import { Ladder } from '../parts/ladder.tsx';
import { Link } from '../parts/link.tsx';
import { Ago, Notice } from '../parts/small.tsx';
import { Loaded } from '../parts/states.tsx';
import { useMayCommand, useStatus } from '../queries.ts';
import { type AppRoute, filterOf } from '../route.ts';
import { counted, duration, figure } from '../words.ts';
import { Causes } from './causes.tsx';
import { Conversations } from './conversations.tsx';
import { Messages } from './messages.tsx';

export function Application({ route }: { route: AppRoute }) {
  const { app, view } = route;
  const query = useStatus(app);
  const status = query.value;
  const filter = filterOf(route);
  const tab = (to: AppRoute['view']) => ({ to: { app, view: to, ...filter }, 'aria-current': to === view });
  return (
    <>
      <header class="heading">
        <div class="titled">
          <h1>{app}</h1>
          {status?.fifo && <span class="badge plain">FIFO</span>}
        </div>
        {status && <Switch status={status} />}
      </header>
      <section class="card" aria-label="Status">
        <Loaded query={query} doing="Reading the ladder">
          {(status) => (
            <>
              <Health status={status} />
              <Ladder status={status} chosen={route.queue} />
            </>
          )}
        </Loaded>
      </section>
      {/* The lists would only repeat the error. */}
      {(status || !query.error) && (
        <section class="card" aria-label="Failures">
          <nav class="tabs" aria-label="Lists">
            <Link {...tab(undefined)} aria-keyshortcuts="1">
              Causes
            </Link>
            <Link {...tab('messages')} aria-keyshortcuts="2">
              Messages
            </Link>
            {status?.fifo && (
              <Link {...tab('conversations')} aria-keyshortcuts="3">
                Conversations {status.held > 0 && <span class="badge warn">{figure(status.held)}</span>}
              </Link>
            )}
          </nav>
          {view !== 'conversations' && <Filters route={route} />}
          {view === undefined && <Causes route={route} />}
          {/* A new filter starts a new selection. */}
          {view === 'messages' && <Messages key={JSON.stringify(filter)} route={route} />}
          {view === 'conversations' && <Conversations route={route} />}
        </section>
      )}
    </>
  );
}

function Switch({ status: { application, on, changed } }: { status: Status }) {
  const Confirmation = on ? TurnOffDialog : TurnOnDialog;
  return (
    <button
      type="button"
      role="switch"
      class="switch"
      aria-checked={on}
      disabled={!useMayCommand()}
      onClick={() => openDialog(<Confirmation application={application} offSince={changed?.at} />)}
    >
      Queue is {on ? 'on' : 'off'} <i />
    </button>
  );
}

function Health({ status }: { status: Status }) {
  const { application, on, changed, held, parked, oldestWaitMs, warnings } = status;
  const { tone, icon, text } = healthOf(status);
  const notes = [
    !on && status.dead > 0 && counted(status.dead, 'dead message'),
    oldestWaitMs !== undefined &&
      `The oldest message has been retrying for ${duration(Math.max(oldestWaitMs, 1000), 1)}`,
    held > 0 && `${counted(held, 'conversation')} held`,
    parked > 0 && `${counted(parked, 'message')} parked`,
  ].filter(Boolean);
  return (
    <div class="health">
      <div class="health">
        <span class={`disc ${tone}`}>
          <Icon name={icon} />
        </span>
        <div>
          <h2>{text}</h2>
          <p class="muted">{notes.join(' · ') || 'No message is being retried'}</p>
        </div>
      </div>
      {!on && changed && (
        <Notice tone="bad">
          <strong>
            Turned off by {changed.by}, <Ago at={changed.at} />:
          </strong>{' '}
          {changed.reason}{' '}
          {changed.messageId && <Link to={{ app: application, message: changed.messageId }}>See that message</Link>}
        </Notice>
      )}
      {warnings.map(
        ({ code, message }) =>
          code !== 'queue-off' && (
            <Notice key={code} tone="warn">
              {message}
            </Notice>
          ),
      )}
    </div>
  );
}
