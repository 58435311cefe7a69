import type { Status, UnreadStatus } from '../../../../shared/operator/index.ts';
import { figure } from '../../../words.ts';
import { Pattern } from '../parts/basics.tsx';
import { Explained } from '../parts/errors.tsx';
import { healthOf } from '../parts/health.ts';
import { Ladder } from '../parts/ladder.tsx';
import { Link } from '../parts/link.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { useQuery } from '../queries.ts';
import { useApplications } from './sidebar.tsx';

export const Overview = () => (
  <>
    <header class="heading">
      <h1>All applications</h1>
    </header>
    <Loaded query={useApplications()} doing="Finding the applications">
      {(names) =>
        names.length > 0 ? (
          <Summaries names={names} />
        ) : (
          <Empty title="No application is deployed here" icon="search">
            <p>
              Deploy a <code>QueuedApplication</code>, or start the console with another <code>--region</code> or{' '}
              <code>--profile</code>.
            </p>
          </Empty>
        )
      }
    </Loaded>
  </>
);

function Summaries({ names }: { names: string[] }) {
  const query = useQuery('statuses', { applications: names }, 4000);
  return (
    <Loaded query={query} doing="Reading the ladders">
      {(all) => all.map((read) => <Summary key={read.application} read={read} stale={query.stale} />)}
    </Loaded>
  );
}

function Summary({ read, stale }: { read: Status | UnreadStatus; stale: boolean }) {
  const health = 'error' in read ? undefined : healthOf(read, stale);
  return (
    <section class="card summary" data-row>
      <header>
        <h2>
          <Link to={{ app: read.application }}>{read.application}</Link>
        </h2>
        <span class={`badge ${health?.tone ?? 'plain'}`}>{health?.text ?? 'Its health is unknown'}</span>
      </header>
      {'error' in read ? (
        <div class="hint">
          <Explained error={read.error} />
        </div>
      ) : (
        <>
          <Ladder status={read} />
          {(read.dead > 0 || read.oldestWaitMs !== undefined) && <TopCause app={read.application} />}
        </>
      )}
    </section>
  );
}

function TopCause({ app }: { app: string }) {
  const { top, total = 0 } = useQuery('topCause', { application: app }, 30_000).value ?? {};
  if (!top) return null;
  return (
    <p class="top-cause">
      <span class="muted">
        Top cause, {figure(top.count)} of {figure(total)}:
      </span>{' '}
      <Link to={{ app, view: 'messages', cause: top.key }}>
        <Pattern text={top.error} />
      </Link>
    </p>
  );
}
