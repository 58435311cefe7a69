import { type AppRoute, isFiltered } from '../route.ts';
import { Link } from './link.tsx';
import { AllClear, Empty } from './states.tsx';

export function NoFailures({ route, stale }: { route: AppRoute; stale: boolean }) {
  const { app, view } = route;
  if (!isFiltered(route)) {
    return (
      <AllClear title="Nothing is failing" stale={stale}>
        <p>A message appears here when an attempt fails, and leaves when it commits.</p>
      </AllClear>
    );
  }
  return (
    <Empty title="No failed message matches" icon="search">
      <p>A message that has committed can be found only by its whole id.</p>
      <div class="actions">
        <Link class="button" to={{ app, view }}>
          Show all failures
        </Link>
      </div>
    </Empty>
  );
}
