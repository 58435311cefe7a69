import { healthOf } from '../parts/health.ts';
import { Ladder } from '../parts/ladder.tsx';
import { Link } from '../parts/link.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { useStatus } from '../queries.ts';
import { useApplications } from './sidebar.tsx';

export const Overview = () => (
  <>
    <header class="heading">
      <h1>All applications</h1>
    </header>
    <Loaded query={useApplications()} doing="Finding the applications">
      {(names) =>
        names.length > 0 ? (
          names.map((name) => <Summary key={name} name={name} />)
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

function Summary({ name }: { name: string }) {
  const query = useStatus(name, 5000);
  const health = query.value && healthOf(query.value);
  return (
    <section class="card summary" data-row>
      <header>
        <h2>
          <Link to={{ app: name }}>{name}</Link>
        </h2>
        {health && <span class={`badge ${health.tone}`}>{health.text}</span>}
      </header>
      <Loaded query={query} doing="Reading the ladder">
        {(status) => <Ladder status={status} />}
      </Loaded>
    </section>
  );
}
