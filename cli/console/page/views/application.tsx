import type { Status } from '../../../../shared/operator/index.ts';
import { counted, figure } from '../../../words.ts';
import { OpenCircuitDialog } from '../dialogs/circuit.tsx';
import { openDialog } from '../dialogs/dialog.tsx';
import { TurnedOff, TurnOffDialog, TurnOnDialog } from '../dialogs/queue.tsx';
import { Button, Notice } from '../parts/basics.tsx';
import { CircuitNotice } from '../parts/circuit.tsx';
import { Filters } from '../parts/filters.tsx';
import { healthOf } from '../parts/health.ts';
import { Icon } from '../parts/icon.tsx';
import { Ladder } from '../parts/ladder.tsx';
import { Link } from '../parts/link.tsx';
import { Loaded } from '../parts/states.tsx';
import { useMayCommand, usePermission, useSession, useStatus } from '../queries.ts';
import { type AppRoute, filterOf } from '../route.ts';
import { duration } from '../words.ts';
import { Causes } from './causes.tsx';
import { Conversations } from './conversations.tsx';
import { Messages } from './messages.tsx';

export function Application({ route }: { route: AppRoute }) {
  const { app, view } = route;
  const query = useStatus(app);
  const status = query.value;
  const mayCommand = usePermission();
  const readOnly = useSession().value?.readOnly;
  // Causes and messages share their filter. A search of conversations is for other words.
  const tab = (to: AppRoute['view']) => ({
    to: { app, view: to, ...(to !== 'conversations' && view !== 'conversations' && filterOf(route)) },
    'aria-current': to === view,
  });
  return (
    <>
      <header class="heading">
        <div class="titled">
          <h1>{app}</h1>
          {status?.fifo && <span class="badge plain">FIFO</span>}
          {mayCommand === false && readOnly === false && <span class="badge busy">Inspect only</span>}
        </div>
        {status && (
          <div class="actions">
            {mayCommand && (
              <Button variant="quiet" onClick={() => openDialog(<OpenCircuitDialog application={app} />)}>
                Open a circuit
              </Button>
            )}
            <Switch status={status} />
          </div>
        )}
      </header>
      <section class="card" aria-label="Status">
        <Loaded query={query} doing="Reading the ladder">
          {(status) => (
            <>
              <Health status={status} stale={query.stale} />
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
          {view === 'messages' && <Messages route={route} />}
          {view === 'conversations' && <Conversations route={route} />}
        </section>
      )}
    </>
  );
}

function Switch({ status: { application, on, changed } }: { status: Status }) {
  return (
    <button
      type="button"
      role="switch"
      class="switch"
      aria-checked={on}
      disabled={!useMayCommand()}
      onClick={() =>
        openDialog(
          on ? (
            <TurnOffDialog application={application} />
          ) : (
            <TurnOnDialog application={application} changed={changed} />
          ),
        )
      }
    >
      Queue is {on ? 'on' : 'off'} <i />
    </button>
  );
}

function Health({ status, stale }: { status: Status; stale: boolean }) {
  const mayCommand = useMayCommand();
  const { application, on, changed, held, parked, oldestWaitMs, warnings } = status;
  const { tone, icon, text } = healthOf(status, stale);
  const notes = [
    (!on || status.circuits.some(({ cause }) => cause)) && status.dead > 0 && counted(status.dead, 'dead message'),
    oldestWaitMs !== undefined &&
      `The oldest message has been retrying for ${duration(Math.max(oldestWaitMs, 1000), 1)}`,
    status.mappings.some(({ state }) => state === 'unknown') &&
      'The state of its event source mappings is unknown until Lambda has calls to spare',
    held > 0 && `${counted(held, 'conversation')} held`,
    parked > 0 && `${counted(parked, 'message')} parked`,
  ].filter(Boolean);
  return (
    <div class="health">
      <div class="verdict">
        <span class={`disc ${tone}`}>
          <Icon name={icon} />
        </span>
        <div>
          <h2>{text}</h2>
          <p class="muted">
            {stale
              ? 'The counts below are the last that were read'
              : notes.join(' · ') || 'No message is being retried'}
            {!stale && status.scheduled > 0 && (
              <>
                {' · '}
                <Link to={{ app: application, view: 'messages', status: 'scheduled' }}>
                  {status.moreScheduled && 'over '}
                  {counted(status.scheduled, 'scheduled message')}
                </Link>
              </>
            )}
          </p>
        </div>
      </div>
      {!on && changed && (
        <Notice tone="bad">
          <TurnedOff changed={changed} />{' '}
          {changed.messageId && <Link to={{ app: application, message: changed.messageId }}>See that message</Link>}{' '}
          {changed.messageId && mayCommand && (
            <Button onClick={() => openDialog(<TurnOffDialog application={application} keep />)}>Keep it off</Button>
          )}
        </Notice>
      )}
      {status.circuits.map((circuit) => (
        <CircuitNotice key={circuit.name} application={application} circuit={circuit} />
      ))}
      {warnings.map(
        ({ code, message }) =>
          code !== 'queue-off' &&
          code !== 'circuit-open' && (
            <Notice key={code} tone="warn">
              {message}
            </Notice>
          ),
      )}
    </div>
  );
}
